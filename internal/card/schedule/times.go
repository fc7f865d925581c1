// Package schedule is the trigger that runs a whole map at set times. Start with Trigger.
//
// To the watch a schedule is one partition, whose offsets are times in milliseconds since 1970. Its one owner repeats these steps:
//
//  1. Wait for a time, and store that it is due.
//  2. Run the map. The time commits with the outputs, as an offset does.
//
// Step 1 makes a successor run the very time that was cut short, and not a later
// one in its place. An output that has the time already can then pass over it.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/rules/dates"
)

const (
	// searchYears covers the rarest date, which is a 29 February on a given weekday.
	searchYears = 41
	// lateness is how late a time may be without counting as missed, so that a change of owner skips nothing.
	lateness = time.Minute
	forms    = `write minute, hour, day, month and weekday, as in "0 18 * * *", or @daily, or @every 5m`
)

// Missed says what becomes of the times that passed while the watch could not run.
type Missed string

// The choices.
const (
	Last Missed = "last"
	All  Missed = "all"
	Skip Missed = "skip"
)

// Times is a parsed schedule.
type Times struct {
	expression string
	zone       *time.Location
	missed     Missed
	// Either every is set, or calendar, which works on a wall clock that has no summer time.
	every    time.Duration
	calendar *cron.SpecSchedule
}

// Parse reads a schedule. The zone and missed may be empty.
func Parse(expression, zone string, missed Missed) (*Times, error) {
	t := &Times{expression: strings.Join(strings.Fields(expression), " "), missed: cmp.Or(missed, Last)}
	if t.missed != Last && t.missed != All && t.missed != Skip {
		return nil, fault.Refuse(fmt.Sprintf("unknown missed %q", missed), "use last, all or skip")
	}
	var err error
	t.zone, err = dates.Zone(cmp.Or(zone, "UTC"))
	if err != nil {
		return nil, fault.Default(fault.Usage, err)
	}
	if interval, ok := strings.CutPrefix(strings.ToLower(t.expression), "@every"); ok {
		return t, t.parseInterval(strings.TrimSpace(interval))
	}
	return t, t.parseCalendar()
}

func (t *Times) parseInterval(text string) (err error) {
	t.every, err = time.ParseDuration(text)
	if err != nil || t.every < time.Second || t.every%time.Millisecond != 0 {
		return fault.Refuse(fmt.Sprintf("schedule %q has no interval of at least a second", t.expression), "write it like @every 30s, @every 5m or @every 1h30m")
	}
	return nil
}

func (t *Times) parseCalendar() error {
	if strings.Contains(t.expression, "=") {
		return fault.Refuse(fmt.Sprintf("schedule %q holds a setting", t.expression), "give the time zone under zone")
	}
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom | cron.StepWildcard | cron.Extended)
	parsed, err := parser.Parse(strings.ToLower(t.expression))
	if word, ok := errors.AsType[*strconv.NumError](err); ok {
		return fault.Refuse(fmt.Sprintf("schedule %q: %q is no number and no name", t.expression, word.Num),
			"names have three letters, as in MON or JAN, and FRI#L is a month's last Friday")
	}
	if err != nil {
		return fault.Refuse(fmt.Sprintf("schedule %q: %v", t.expression, err), forms)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return fault.Refuse(fmt.Sprintf("schedule %q names no times", t.expression), forms)
	}
	t.calendar = new(*spec)
	t.calendar.Location, t.calendar.MaxSearchYears = time.UTC, searchYears
	if t.calendar.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return fault.Refuse(fmt.Sprintf("schedule %q names a date that never comes", t.expression), "check the day and the month; L is a month's last day")
	}
	return nil
}

// Next returns the first time after a moment. Intervals count from 1970, so that all launchers agree and a restart shifts nothing.
func (t *Times) Next(after time.Time) time.Time {
	if t.every > 0 {
		step := t.every.Milliseconds()
		return time.UnixMilli((after.UnixMilli()/step + 1) * step).In(t.zone)
	}
	_, offset := after.In(t.zone).Zone()
	wall := after.UTC().Add(time.Duration(offset) * time.Second)
	for {
		wall = t.calendar.Next(wall)
		if next := dates.FirstAt(wall, t.zone); next.After(after) || wall.IsZero() {
			return next
		}
	}
}

// Due returns the time to run next, given the last one that was dealt with. It lies after now if none is to run yet.
func (t *Times) Due(done, now time.Time) time.Time {
	first := t.Next(done)
	if first.After(now) || t.missed == All {
		return first
	}
	latest := t.latest(first, now)
	if t.missed == Skip && now.Sub(latest) > lateness {
		return t.Next(now)
	}
	return latest
}

// id tells schedules apart by their expression and zone. It is stored, and never 0.
func (t *Times) id() int64 {
	text := strings.ToLower(t.expression) + " " + t.zone.String()
	if t.every > 0 {
		text = strconv.FormatInt(t.every.Milliseconds(), 10)
	}
	return int64(crc32.ChecksumIEEE([]byte(text))) + 1
}

// firstAfterChange returns the first time of a schedule that now takes the place of another. Its past times were never
// due. But if the other has missed a run, the latest of them that is no earlier stands in for that.
func (t *Times) firstAfterChange(missed, now time.Time) time.Time {
	first := t.Next(missed.Add(-time.Millisecond))
	if missed.After(now) || first.After(now) {
		return t.Next(now)
	}
	return t.latest(first, now)
}

// latest returns the last time from first to now. It looks back in growing steps, since years may lie between the two.
func (t *Times) latest(first, now time.Time) time.Time {
	found := first
	for span := time.Second; span > 0 && span < now.Sub(first); span *= 2 {
		if next := t.Next(now.Add(-span)); !next.After(now) {
			found = next
			break
		}
	}
	for next := t.Next(found); !next.After(now); next = t.Next(found) {
		found = next
	}
	return found
}

// at returns a stored time in the schedule's zone.
func (t *Times) at(milliseconds int64) time.Time { return time.UnixMilli(milliseconds).In(t.zone) }

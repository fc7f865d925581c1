package dates

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// iso matches ISO 8601 in its extended, basic and shortened forms, and with it the
// dates of XML Schema, PostgreSQL and Java's ZonedDateTime.
var iso = lazy(`^(\d{4})(?:-(\d\d)(?:-(\d\d))?|(\d\d)(\d\d)|-?W(\d\d)-?([1-7])|-(\d{3}))` +
	`(?:[Tt ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?)?` +
	` ?([Zz]|UTC|GMT|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d){0,2})?(?:\[([^\]]+)\])?$`)

// plainLayouts cannot be misread. A fraction may follow the seconds.
var plainLayouts = sync.OnceValue(func() (layouts []*Layout) {
	sources := []string{
		time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04", // these take an hour of one digit
		"2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700",
		time.TimeOnly, "15:04:05Z07:00", "2006/01/02", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006",
	}
	for _, rfc1123 := range []string{"Mon, 2 Jan 2006 15:04:05", "Mon, 2 Jan 2006 15:04", "2 Jan 2006 15:04:05", "2 Jan 2006 15:04"} {
		sources = append(sources, rfc1123+" -0700", rfc1123+" MST")
	}
	for _, source := range sources {
		layout := &Layout{source: source}
		layout.readGo()
		layouts = append(layouts, layout)
	}
	return layouts
})

// Parse reads a date in any of the forms that can mean only one thing. Without a zone it is in UTC.
func Parse(text string) (time.Time, error) {
	t, _, err := ParseZoned(text)
	return t, err
}

// ParseZoned is Parse, and also reports whether the text names a zone.
func ParseZoned(text string) (t time.Time, zoned bool, err error) {
	trimmed := strings.TrimSpace(text)
	for _, usual := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.ParseInLocation(usual, trimmed, time.UTC); err == nil {
			return t, usual == time.RFC3339, nil
		}
	}
	if r, ok := parseISO(trimmed); ok {
		return r.plainMoment()
	}
	for _, layout := range plainLayouts() {
		if r, ok := layout.parseGo(trimmed); ok {
			return r.plainMoment()
		}
	}
	return time.Time{}, false, fault.Hint(fmt.Errorf("%s is not a date such as 2024-01-31 or 2024-01-31T09:30:00Z", record.Excerpt(text)),
		`give its layout, as in date(x, "02/01/2006") or date(x, "01/02/2006")`)
}

func (r reading) plainMoment() (t time.Time, zoned bool, err error) {
	t, err = r.moment(time.UTC)
	return t, r.zone != "" || r.region != "", err
}

// InZone returns the moment at which the zone's clocks show the date and time that t shows.
func InZone(t time.Time, zone *time.Location) time.Time {
	return resolve(wallOf(t), zone)
}

func parseISO(text string) (reading, bool) {
	m := iso().FindStringSubmatch(text)
	if m == nil {
		return reading{}, false
	}
	year, month, day, week, weekday, yearDay := number(m[1]), m[2]+m[4], m[3]+m[5], m[6], m[7], m[8]
	var date time.Time
	var ok bool
	switch {
	case week != "":
		fourth := time.Date(year, 1, 4, 0, 0, 0, 0, time.UTC) // always in week 1
		date = fourth.AddDate(0, 0, 7*(number(week)-1)+number(weekday)-1-(int(fourth.Weekday())+6)%7)
		_, actual := date.ISOWeek()
		ok = actual == number(week)
	case yearDay != "":
		date, ok = ordinalDate(year, number(yearDay))
	default:
		// 2024-03-5 is a sloppy day, and no month with an offset.
		date, ok = calendarDate(year, number(month), number(cmp.Or(day, "1")))
		ok = ok && (day != "" || m[9] == "" && (len(m[13]) <= 1 || strings.Contains(m[13], ":")))
	}
	clock, valid := clockTime(number(m[9]), number(m[10]), number(m[11]), nanoseconds(m[12]))
	// So is 2024-03-26-12 more likely an hour.
	ok = ok && valid && (m[9] != "" || !strings.HasPrefix(m[13], "-") || strings.Contains(m[13], ":"))
	return reading{wall: date.Add(clock), zone: m[13], region: m[14]}, ok
}

func calendarDate(year, month, day int) (time.Time, bool) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date, int(date.Month()) == month && date.Day() == day
}

func ordinalDate(year, day int) (time.Time, bool) {
	date := time.Date(year, 1, day, 0, 0, 0, 0, time.UTC)
	return date, date.Year() == year
}

// clockTime takes 24:00 for the end of the day.
func clockTime(hour, minute, second, nanosecond int) (time.Duration, bool) {
	clock := time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanosecond)
	return clock, minute < 60 && second < 60 && clock <= 24*time.Hour
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }

package sqldb

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules/dates"
)

// How cells spell times.
const (
	WallLayout   = "2006-01-02 15:04:05.999999999"
	OffsetLayout = WallLayout + "-07:00"
)

func appendTime(dst []byte, c *Column, t Type, v record.Value, zone *time.Location) ([]byte, error) {
	moment, zoned, err := asTime(v)
	if err != nil {
		return nil, err
	}
	if year := moment.Year(); year < 1 || year > 9999 {
		return nil, fmt.Errorf("%s is not in the years 1 to 9999", shown(v))
	}
	if part := moment.Nanosecond(); part != 0 && c.Scale < 9 && part%int(math.Pow10(9-c.Scale)) != 0 {
		return nil, errSeconds(v, c)
	}
	switch {
	case t == Date:
		return appendDate(dst, moment, v, zone)
	case t == Instant:
		if !zoned {
			moment = dates.InZone(moment, zone)
		}
		dst = appendWall(dst, moment.UTC())
		if c.Offsets {
			dst = append(dst, "+00"...)
		}
		return dst, nil
	case !zoned:
		return appendWall(dst, moment), nil
	}
	moment = moment.In(zone)
	switch {
	case zone == time.UTC:
	case c.Offsets && nearClockChange(moment):
		return moment.AppendFormat(dst, OffsetLayout), nil
	case !dates.InZone(moment, zone).Equal(moment):
		err := fmt.Errorf("the clocks of %s show the time of %s twice, and it would be read as the first", zone, shown(v))
		return nil, fault.Hint(err, "use a column with a zone, or keep the database's zone UTC")
	}
	return appendWall(dst, moment), nil
}

// appendWall is AppendFormat with WallLayout, by way of the layout that Go writes fastest.
func appendWall(dst []byte, t time.Time) []byte {
	if t.Location() != time.UTC {
		return t.AppendFormat(dst, WallLayout)
	}
	start := len(dst)
	dst = t.AppendFormat(dst, time.RFC3339Nano)
	dst[start+bytes.IndexByte(dst[start:], 'T')] = ' '
	return dst[:len(dst)-len("Z")]
}

func nearClockChange(t time.Time) bool {
	_, before := t.Add(-2 * time.Hour).Zone()
	_, after := t.Add(2 * time.Hour).Zone()
	return before != after
}

func asTime(v record.Value) (t time.Time, zoned bool, err error) {
	switch v.Kind() {
	case record.Time:
		return v.Time(), true, nil
	case record.Text:
		return dates.ParseZoned(v.Text())
	}
	return t, false, fault.Hint(fmt.Errorf("%s is not a date", shown(v)), "turn it into one in the rule")
}

// appendDate takes a midnight, in its own zone or in the database's.
func appendDate(dst []byte, t time.Time, v record.Value, zone *time.Location) ([]byte, error) {
	for _, day := range []time.Time{t, t.In(zone)} {
		if IsMidnight(day) {
			return day.AppendFormat(dst, time.DateOnly), nil
		}
	}
	return nil, fault.Hint(fmt.Errorf("%s would lose its time of day", shown(v)), "give the date alone")
}

// IsMidnight reports whether t is a date without a time of day.
func IsMidnight(t time.Time) bool {
	hour, minute, second := t.Clock()
	return hour == 0 && minute == 0 && second == 0 && t.Nanosecond() == 0
}

var clockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-?\d+:\d\d(?::\d\d(?:\.(\d+?)0*)?)?$`)
})

// appendClock takes only a plain time of day, since a server drops a date or an offset.
func appendClock(dst []byte, c *Column, v record.Value) ([]byte, error) {
	parts := clockPattern().FindStringSubmatch(v.Text())
	switch {
	case parts == nil:
		return nil, fmt.Errorf("%s is not a time of day such as 09:30:00", shown(v))
	case parts[1] != "0" && len(parts[1]) > c.Scale:
		return nil, errSeconds(v, c)
	}
	return append(dst, v.Text()...), nil
}

func errSeconds(v record.Value, c *Column) error {
	err := fmt.Errorf("the seconds of %s would be rounded to %s", shown(v), suggest.Count(c.Scale, "place"))
	return fault.Hint(err, "format the time with fewer places in the rule, or use a column that keeps more")
}

// decodeTime gives a date as midnight in UTC, as rules read one, and any other time in the database's zone.
func decodeTime(cell Cell, zone *time.Location) record.Value {
	text := string(cell.Data)
	// A layout that does not fit costs more than one that does, so the text's shape chooses among them.
	var layouts []string
	switch {
	case len(text) <= len(time.DateOnly):
		if t, err := time.Parse(time.DateOnly, text); err == nil && cell.Type == Date {
			return record.NewTime(t)
		}
	case strings.ContainsAny(text[len(time.DateOnly):], "+-"):
		layouts = []string{WallLayout + "-07", OffsetLayout, OffsetLayout + ":00"}
	default:
		if t, err := time.Parse(WallLayout, text); err == nil {
			if cell.Type == Instant {
				return record.NewTime(t.In(zone))
			}
			return record.NewTime(dates.InZone(t, zone))
		}
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return record.NewTime(t.In(zone))
		}
	}
	// A date of infinity or 0000-00-00 is no moment, and stays what the database calls it.
	return record.NewText(text)
}

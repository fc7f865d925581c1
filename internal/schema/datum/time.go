package datum

import (
	"strings"
	"time"

	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// Clock is a kind of time, by how its text looks.
type Clock uint8

// The clocks. All but Instant are read and written as if in UTC.
const (
	Instant Clock = iota
	Local
	Date
	TimeOfDay // on the first day of 1970
)

var clocks = [...]struct{ layout, example string }{
	Instant:   {time.RFC3339, "a timestamp such as 2026-01-02T03:04:05.678Z"},
	Local:     {"2006-01-02T15:04:05", "a timestamp with no zone, such as 2026-01-02T03:04:05.678"},
	Date:      {time.DateOnly, "a date such as 2026-01-02"},
	TimeOfDay: {time.TimeOnly, "a time such as 03:04:05.678"},
}

// New returns the time that is so far from 1970, with so many digits after the
// seconds. It reports false for one that RFC 3339 cannot spell.
func (c Clock) New(a *record.Arena, seconds, nanos int64, digits int, style Style) (record.Value, bool) {
	const yearOne, year10000, day = -62135596800, 253402300800, 86400
	if seconds < yearOne || seconds >= year10000 || nanos < 0 || nanos >= 1e9 || c == TimeOfDay && (seconds < 0 || seconds >= day) {
		return record.Value{}, false
	}
	t := time.Unix(seconds, nanos).UTC()
	if style.Dates && (c == Instant || c == Date) {
		return record.NewTime(t), true
	}
	text := append(a.Room(len("2006-01-02T15:04:05.123456789Z")), "0000-00-00T00:00:00.000000000"...)
	spell(text, t)
	if digits > 0 {
		digits++ // for the point
	}
	text = text[:len("2006-01-02T15:04:05")+digits]
	switch c {
	case Date:
		return record.NewText(jsonscan.View(text[:len(time.DateOnly)])), true
	case TimeOfDay:
		text = text[len(time.DateOnly)+1:]
	default:
	}
	if c == Instant {
		text = append(text, 'Z')
	}
	return record.NewText(jsonscan.View(text)), true
}

// spell fills in the digits of 0000-00-00T00:00:00.000000000, in a third of the time that AppendFormat takes.
func spell(text []byte, t time.Time) {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	nanos := t.Nanosecond()
	putTwo(text[0:], year/100)
	putTwo(text[2:], year%100)
	putTwo(text[5:], int(month))
	putTwo(text[8:], day)
	putTwo(text[11:], hour)
	putTwo(text[14:], minute)
	putTwo(text[17:], second)
	putTwo(text[20:], nanos/1e7)
	putTwo(text[22:], nanos/1e5%100)
	if nanos%1e5 != 0 {
		putTwo(text[24:], nanos/1e3%100)
		putTwo(text[26:], nanos/10%100)
		text[28] = '0' + byte(nanos%10)
	}
}

func putTwo(text []byte, n int) {
	text[1] = '0' + byte(uint32(n)%10)
	text[0] = '0' + byte(uint32(n)/10)
}

// Read returns the time that text or a rule's date stands for. Text with digits finer than
// unit is refused. A rule's date is cut to it, since now() has more digits than any schema.
func (c Clock) Read(v record.Value, unit time.Duration) (time.Time, error) {
	t := v.Time()
	if v.Kind() != record.Time {
		var err error
		if t, err = time.Parse(clocks[c].layout, strings.ToUpper(v.Content().Text())); err != nil {
			return t, Mismatch(v, clocks[c].example)
		}
		if time.Duration(t.Nanosecond())%unit != 0 {
			return t, Mismatch(v, "a time in steps of "+unit.String())
		}
	}
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	switch c {
	case Instant:
		return t, nil
	case Date:
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC), nil
	case TimeOfDay:
		year, month, day = 1970, time.January, 1
	default:
	}
	return time.Date(year, month, day, hour, minute, second, t.Nanosecond(), time.UTC), nil
}

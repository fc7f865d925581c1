package rules

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must not depend on what the machine has installed

	"kafka-adapter/internal/format/record"
)

var dateFunctions = map[string]function{
	"now":           {0, 0, func(*call) value { return record.NewTime(time.Now().UTC()) }},
	"date":          {1, 3, date},
	"duration":      {1, 1, duration},
	"timezone":      {1, 1, func(c *call) value { c.zone(0); return c.args[0] }},
	"fromUnix":      {1, 1, func(c *call) value { return c.result(newTime(time.Unix(int64(c.int(0)), 0).UTC())) }},
	"fromUnixMilli": {1, 1, func(c *call) value { return c.result(newTime(time.UnixMilli(int64(c.int(0))).UTC())) }},
}

// The counts of methods leave out the value before the dot, which is argument 0.
var methods = map[string]function{
	"Format":    {1, 1, func(c *call) value { return record.NewText(c.time().Format(c.layout(1))) }},
	"In":        {1, 1, func(c *call) value { return record.NewTime(c.time().In(c.zone(1))) }},
	"UTC":       {0, 0, func(c *call) value { return record.NewTime(c.time().UTC()) }},
	"AddDate":   {3, 3, addDate},
	"Year":      datePart(time.Time.Year),
	"Month":     datePart(time.Time.Month),
	"Day":       datePart(time.Time.Day),
	"Hour":      datePart(time.Time.Hour),
	"Minute":    datePart(time.Time.Minute),
	"Second":    datePart(time.Time.Second),
	"Weekday":   datePart(time.Time.Weekday),
	"YearDay":   datePart(time.Time.YearDay),
	"Unix":      datePart(time.Time.Unix),
	"UnixMilli": datePart(time.Time.UnixMilli),
	"Hours":     durationIn(time.Hour),
	"Minutes":   durationIn(time.Minute),
	"Seconds":   durationIn(time.Second),
}

var (
	errYears = errors.New("the date is outside the years 0 to 9999")
	errSpan  = errors.New("the duration is beyond the limit of 292 years")

	// plainLayouts cannot be misread. A fraction may follow the seconds.
	plainLayouts = []string{
		time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
		"2006-01-02T15:04:05Z0700", "2006-01-02T15:04", "2006-01-02 15:04", time.TimeOnly,
		"2006/01/02", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006", time.RFC1123Z,
	}
	zones sync.Map // name to *time.Location
)

func isTemporal(v value) bool { return v.Kind() == record.Time || v.Kind() == record.Duration }

func newTime(t time.Time) (value, error) {
	if t.Year() < 0 || t.Year() > 9999 {
		return value{}, errYears
	}
	return record.NewTime(t), nil
}

// time returns the date whose method is called.
func (c *call) time() time.Time {
	if c.args[0].Kind() != record.Time {
		c.fail(hinted("convert it with date(x) or fromUnixMilli(x)", "%w", mismatch("a date", c.args[0])))
	}
	return c.args[0].Time()
}

func (c *call) zone(i int) *time.Location {
	name := c.text(i)
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	name = strings.Clone(name)
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		c.fail(hinted("use a name such as UTC or Europe/Berlin", "unknown time zone %s", record.Excerpt(name)))
		return time.UTC
	}
	zones.Store(name, zone)
	return zone
}

// layout refuses the patterns of other languages, which Go would copy out as
// they are, and the look of another date, whose digits it would take for fields.
func (c *call) layout(i int) string {
	layout := c.text(i)
	if time.Unix(1e9, 1e8).UTC().Format(layout) == layout || showsOtherDate(layout) {
		c.fail(hinted(`write how 2 January 2006 at 15:04:05 would look, such as "02.01.2006"`,
			"%s is not a date layout", record.Excerpt(layout)))
	}
	return layout
}

// showsOtherDate reports whether a field of one digit, 1 to 5, touches another
// digit, as in 2024 or 31. No date written so could be read again.
func showsOtherDate(layout string) bool {
	isDigit := func(i int) bool { return i >= 0 && i < len(layout) && layout[i]-'0' <= 9 }
	for i := 0; i < len(layout); i++ {
		switch rest := layout[i:]; {
		case strings.HasPrefix(rest, "2006"):
			i += 3
		case strings.HasPrefix(rest, "15"), rest[0] == '0' && isDigit(i+1) && rest[1] != '0':
			i++
		case rest[0] >= '1' && rest[0] <= '5' && (isDigit(i-1) || isDigit(i+1)):
			return true
		}
	}
	return false
}

func date(c *call) value {
	if c.args[0].Kind() == record.Time && !c.has(1) {
		return c.args[0]
	}
	if c.args[0].Kind() == record.Number {
		return c.fail(hinted("use fromUnixMilli(x), fromUnix(x) or date(string(x), layout)", "%w", mismatch("text", c.args[0])))
	}
	// A date keeps the name of its zone, so that must not point into the arena.
	text, zone := strings.Clone(c.text(0)), time.UTC
	if !c.has(1) {
		for _, layout := range plainLayouts {
			if t, err := time.ParseInLocation(layout, strings.TrimSpace(text), zone); err == nil {
				return record.NewTime(t)
			}
		}
		return c.fail(hinted(`give its layout, as in date(x, "02/01/2006") or date(x, "01/02/2006")`,
			"%s is not a date such as 2024-01-31 or 2024-01-31T09:30:00Z", record.Excerpt(text)))
	}
	if c.has(2) {
		zone = c.zone(2)
	}
	layout := c.layout(1)
	t, err := time.ParseInLocation(layout, text, zone)
	if err != nil {
		return c.fail(fmt.Errorf("%s is not a date with the layout %s", record.Excerpt(text), record.Excerpt(layout)))
	}
	// Go takes an abbreviation that the zone does not have for UTC.
	if name, offset := t.Zone(); offset == 0 && t.Location() != zone && name != "" && name != "UTC" && name != "GMT" {
		return c.fail(hinted("give its zone as the third argument", "the abbreviation %s names no offset", name))
	}
	return record.NewTime(t)
}

func duration(c *call) value {
	text := c.text(0)
	d, err := time.ParseDuration(text)
	if err != nil || d == math.MinInt64 {
		return c.fail(hinted("the units are h, m, s and ms; for days, use AddDate", "%s is not a duration such as 1h30m", record.Excerpt(text)))
	}
	return record.NewDuration(d)
}

func addDate(c *call) value {
	const mostDays = 4_000_000
	t, years, months, days := c.time(), c.int(1), c.int(2), c.int(3)
	if max(years, -years, months, -months, days, -days) > mostDays {
		return c.fail(errYears)
	}
	return c.result(newTime(t.AddDate(years, months, days)))
}

func datePart[N ~int | ~int64](part func(time.Time) N) function {
	return function{run: func(c *call) value { return record.NewInt(int64(part(c.time()))) }}
}

func durationIn(unit time.Duration) function {
	return function{run: func(c *call) value {
		if c.args[0].Kind() != record.Duration {
			return c.fail(mismatch("a duration", c.args[0]))
		}
		return c.result(divide(record.NewInt(int64(c.args[0].Duration())), record.NewInt(int64(unit))))
	}}
}

// addDuration adds d to a date or a duration.
func addDuration(v value, d time.Duration) (value, error) {
	if v.Kind() == record.Time {
		return newTime(v.Time().Add(d))
	}
	sum := v.Duration() + d
	if (sum > v.Duration()) != (d > 0) || sum == math.MinInt64 {
		return value{}, errSpan
	}
	return record.NewDuration(sum), nil
}

func between(end, start time.Time) (value, error) {
	d := end.Sub(start)
	if d == math.MaxInt64 || d == math.MinInt64 {
		return value{}, errSpan
	}
	return record.NewDuration(d), nil
}

func scaleDuration(d time.Duration, factor value) (value, error) {
	factor, err := toNumber(factor)
	if err != nil {
		return value{}, err
	}
	x, y, err := decimals(record.NewInt(int64(d)), factor)
	if err != nil {
		return value{}, err
	}
	nanoseconds := x.Mul(y).Round(0).BigInt()
	if nanoseconds.BitLen() > 63 {
		return value{}, errSpan
	}
	return record.NewDuration(time.Duration(nanoseconds.Int64())), nil
}

package rules

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/config/timespan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules/dates"
)

var dateFunctions = map[string]function{
	"now":           {0, 0, now},
	"date":          {1, 3, date},
	"duration":      {1, 1, duration},
	"timezone":      {1, 1, func(c *call) value { c.zone(0); return c.args[0] }},
	"fromUnix":      {1, 1, sinceEpoch(time.Second)},
	"fromUnixMilli": {1, 1, sinceEpoch(time.Millisecond)},
}

// The counts of methods leave out the value before the dot, which is argument 0.
var methods = map[string]function{
	"Format":    {1, 1, formatDate},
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

	layouts = memo[*dates.Layout]{build: dates.NewLayout}
)

func now(c *call) value {
	if fixed := c.state.Fixed; !fixed.IsZero() {
		return record.NewTime(fixed.UTC())
	}
	return record.NewTime(time.Now().UTC())
}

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
	zone, err := dates.Zone(c.text(i))
	c.fail(err)
	return zone
}

func formatDate(c *call) value {
	t := c.time()
	layout, err := layouts.get(c.text(1))
	if !c.succeeds(err) {
		return value{}
	}
	text, err := layout.Format(t)
	return c.result(record.NewText(text), err)
}

// sinceEpoch reads a count of units, which may have a fraction, to the nanosecond.
func sinceEpoch(unit time.Duration) func(*call) value {
	return func(c *call) value {
		const mostSeconds = 1 << 40
		count, perSecond := c.firstNumber(), int64(time.Second/unit)
		if whole, scale, ok := count.Scaled(); ok && scale == 0 && magnitude(whole/perSecond) < mostSeconds {
			return c.result(newTime(time.Unix(whole/perSecond, whole%perSecond*int64(unit)).UTC()))
		}
		x, y, err := decimals(count, record.NewInt(int64(unit)))
		if !c.succeeds(err) {
			return value{}
		}
		seconds, nanoseconds := x.Mul(y).Round(0).QuoRem(decimal.NewFromInt(int64(time.Second)), 0)
		if seconds.Abs().GreaterThan(decimal.NewFromInt(mostSeconds)) {
			return c.fail(errYears)
		}
		return c.result(newTime(time.Unix(seconds.IntPart(), nanoseconds.IntPart()).UTC()))
	}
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
		return c.moment(dates.Parse(text))
	}
	if c.has(2) {
		zone = c.zone(2)
	}
	layout, err := layouts.get(c.text(1))
	if !c.succeeds(err) {
		return value{}
	}
	return c.moment(layout.Parse(text, zone))
}

// checkDateLayout finds at load the mistake in a layout that would fail every message.
func checkDateLayout(source string) error {
	layout, err := layouts.get(source)
	if err != nil {
		return nil //nolint:nilerr // the call reports it, where VALID can catch it
	}
	return layout.CheckYear()
}

func (c *call) moment(t time.Time, err error) value {
	c.fail(err)
	return c.result(newTime(t))
}

func duration(c *call) value {
	text := c.text(0)
	d, err := timespan.Parse(text)
	if err != nil || d == math.MinInt64 {
		return c.fail(hinted("the units are d, h, m, s and ms; for months, use AddDate", "%s is not a duration such as 1h30m", record.Excerpt(text)))
	}
	return record.NewDuration(d)
}

func addDate(c *call) value {
	const mostDays = 4_000_000
	t, years, months, days := c.time(), c.int(1), c.int(2), c.int(3)
	if max(years, -years, months, -months, days, -days) > mostDays {
		return c.fail(errYears)
	}
	return c.result(newTime(dates.Add(t, years, months, days)))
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

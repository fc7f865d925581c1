// Package timespan reads a length of time wherever users write one.
package timespan

import (
	"fmt"
	"math"
	"regexp"
	"time"
)

// Day is always 24 hours, whatever the clocks do.
const Day = 24 * time.Hour

var withDays = regexp.MustCompile(`^([+-]?)([0-9.]+)d([0-9.].*)?$`)

// Parse reads what time.ParseDuration does, and days before the other units, as in 30d or 1d12h.
func Parse(text string) (time.Duration, error) {
	span, ok := parse(text)
	if !ok {
		return 0, fmt.Errorf("%q is not a length of time such as 500ms, 30s, 5m, 1h or 7d", text)
	}
	return span, nil
}

func parse(text string) (time.Duration, bool) {
	match := withDays.FindStringSubmatch(text)
	if match == nil {
		span, err := time.ParseDuration(text)
		return span, err == nil
	}
	sign, days, rest := match[1], match[2], match[3]
	hourPerDay, err := time.ParseDuration(days + "h")
	if err != nil {
		return 0, false
	}
	span, err := time.ParseDuration("0s" + rest)
	if err != nil || hourPerDay > (math.MaxInt64-span)/24 {
		return 0, false
	}
	span += 24 * hourPerDay
	if sign == "-" {
		return -span, true
	}
	return span, true
}

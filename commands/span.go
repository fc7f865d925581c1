package commands

import (
	"errors"
	"strings"
	"time"

	"kafka-adapter/internal/config/timespan"
)

// timeOrAge stores a time or an age, as -FROM and -UNTIL take them.
func timeOrAge(fields func(*draft) (*time.Time, *time.Duration)) applier {
	return func(d *draft, value string) error {
		timeField, ageField := fields(d)
		at, age, err := ParseTime(value)
		if age != 0 {
			*ageField = age
		} else {
			*timeField = at
		}
		return err
	}
}

// ParseTime reads a value of -FROM or -UNTIL, which is either a time or an age.
func ParseTime(value string) (at time.Time, age time.Duration, err error) {
	if age, ok := parseAge(value); ok {
		return time.Time{}, age, nil
	}
	at, err = time.Parse(time.DateOnly, value)
	if err != nil {
		at, err = time.Parse(time.RFC3339, strings.ToUpper(strings.Replace(value, " ", "T", 1)))
	}
	if err != nil {
		return time.Time{}, 0, errors.New("expected a time with its zone, such as 2026-03-01T08:00:00Z or 2026-03-01T09:00:00+01:00, " +
			"a date such as 2026-03-01, or an age such as 15m, 2h or 7d")
	}
	// Kafka reads negative timestamps as "earliest" and "latest".
	if at.UnixMilli() < 0 {
		return time.Time{}, 0, errors.New("timestamps begin in 1970")
	}
	return at, 0, nil
}

func parseAge(value string) (time.Duration, bool) {
	const longest = 50 * 365 * timespan.Day // so that now less the age stays after 1970
	age, err := timespan.Parse(strings.ToLower(value))
	return age, err == nil && age > 0 && age <= longest
}

// settleSpan has -TAIL and -UNTIL read all that is there, unless other commands say otherwise.
func (d *draft) settleSpan() error {
	c := &d.consumer
	var reason string
	var defaults [][2]string
	switch {
	case c.Tail > 0:
		reason = "default under -TAIL"
	case d.entry("-UNTIL") != nil:
		reason = "default under -UNTIL"
		defaults = append(defaults, [2]string{"-AOR", string(ResetEarliest)})
	default:
		return nil
	}
	for _, command := range append(defaults, [2]string{"-QTY", "S"}, [2]string{"-LSN", "0"}) {
		if d.entry(command[0]) != nil {
			continue
		}
		if err := d.derive(command[0], command[1], reason); err != nil {
			return err
		}
	}
	from, until := d.entry("-FROM"), d.entry("-UNTIL")
	backwards := !c.Until.IsZero() && !c.From.IsZero() && !c.Until.After(c.From) || c.FromAge > 0 && c.UntilAge >= c.FromAge
	if backwards && !from.hasHoles() && !until.hasHoles() {
		d.warn("%v is not later than %v, so no message lies between them", until, from)
	}
	return nil
}

package commands

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
)

const resetValues = "latest, earliest or none, or by_duration: and a time such as PT1H"

var setNamedReset = choice(func(d *draft) *Reset { return &d.consumer.Reset }, resetValues, map[string]Reset{
	"latest": ResetLatest, "largest": ResetLatest, "end": ResetLatest,
	"earliest": ResetEarliest, "smallest": ResetEarliest, "beginning": ResetEarliest,
	"none": ResetNone, "error": ResetNone,
})

// isoDuration is the part of ISO 8601 that Java's Duration reads, in lower case and without signs.
var isoDuration = lazyPattern(`^p(?:(\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d*)?)s)?)?$`)

func setReset(d *draft, value string) error {
	period, timed := strings.CutPrefix(strings.ToLower(strings.TrimSpace(value)), string(ResetByDuration)+":")
	if !timed {
		d.consumer.ResetAge = 0
		return setNamedReset(d, value)
	}
	parts := isoDuration().FindStringSubmatch(period)
	if parts == nil || period == "p" || strings.HasSuffix(period, "t") {
		return errors.New("expected days, hours, minutes and seconds after by_duration:, as in P7D, PT1H or PT1M30S")
	}
	var age float64
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, _ := strconv.ParseFloat(cmp.Or(parts[i+1], "0"), 64) // matched as a number
		age += count * float64(unit)
	}
	const beforeAnyMessage = 100 * 365 * 24 * time.Hour
	d.consumer.Reset, d.consumer.ResetAge = ResetByDuration, time.Duration(min(age, float64(beforeAnyMessage)))
	return nil
}

package file

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/rules/dates"
)

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// RollKeys are the keys under roll.
var RollKeys = []string{"every", "records", "size", "by", "zone"}

func readRoll(fields yamlfile.Fields) ledger.Limits {
	value := fields.Get("roll")
	const example = "write roll: {every: 1h}, with any of every, records and size"
	if !value.Present() && !value.Blank() {
		card.Refuse(fields, "needs roll, as only a file that is closed can have an end tag", "root")
		return ledger.Limits{}
	}
	if !value.IsMapping() {
		value.Check(fault.Hint(errors.New("roll must say when a file is closed"), example))
		return ledger.Limits{}
	}
	f := value.Fields(RollKeys...)
	limits := ledger.Limits{Every: f.Get("every").Duration(0), Records: int64(f.Get("records").Int(0, 1, math.MaxInt32)), Size: readSize(f.Get("size"))}
	switch {
	case f.Get("every").Present() && (limits.Every < time.Second || limits.Every%time.Second != 0):
		f.Get("every").Fail("every must be a whole number of seconds, and at least 1s")
	case limits == ledger.Limits{}:
		value.Check(fault.Hint(errors.New("roll must say when a file is closed"), example))
	}
	limits.By = f.Get("by").Present() || f.Get("by").Blank()
	if name := f.Get("zone"); name.Present() {
		zone, err := dates.Zone(name.Text())
		name.Check(err)
		limits.Zone = zone
	}
	card.Refuse(fields, "and roll contradict each other: a rolled file never changes", "append")
	return limits
}

func readSize(value yamlfile.Value) int64 {
	if !value.Present() {
		return 0
	}
	text := strings.ToLower(strings.TrimSpace(value.Text()))
	digits := strings.TrimRight(text, "kmgtib")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	size := number * sizeUnits[text[len(digits):]]
	if err == nil && size >= 1 && size <= 1<<60 {
		return int64(size)
	}
	value.Fail("size must be a number of bytes such as 500kB, 100MB or 1GiB, not %q", value.Text())
	return 0
}

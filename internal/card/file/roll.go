package file

import (
	"errors"
	"math"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/rules/dates"
)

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
	limits := ledger.Limits{Every: f.Get("every").Duration(0), Records: int64(f.Get("records").Int(0, 1, math.MaxInt32)), Size: f.Get("size").Size("size")}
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

package mapping

import (
	"cmp"
	"strconv"
	"time"

	"kafka-adapter/internal/fault"
)

// TableStatus is the condition of a look-up table with refresh or follow.
type TableStatus struct {
	Name string
	// AsOf is the latest time at which it is known to have been current.
	AsOf       time.Time
	Stale      bool
	BadRecords int
	// Trouble says why it is stale, or else what is wrong with a bad record.
	Trouble error
}

// Tables describes the look-up tables that are kept current. It asks no broker.
func (r *Runner) Tables() (statuses []TableStatus) {
	for i, in := range r.lookups() {
		t := r.tables[i].Load()
		s := TableStatus{Name: cmp.Or(in.name, "in"+strconv.Itoa(in.number)), AsOf: t.asOf, Stale: t.trouble != nil, Trouble: t.trouble}
		switch {
		case t.live != nil:
			t.live.describe(&s)
		case in.refresh == 0:
			continue
		case fault.IsData(t.trouble):
			s.BadRecords = 1 // a refresh stops at the first
		}
		statuses = append(statuses, s)
	}
	return statuses
}

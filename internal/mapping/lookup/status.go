package lookup

import (
	"errors"
	"time"

	"kafka-adapter/internal/fault"
)

// Status is the condition of a look-up table with refresh or follow.
type Status struct {
	Name string
	// AsOf is the latest time at which it is known to have been current.
	AsOf       time.Time
	Stale      bool
	BadRecords int
	// Trouble says why it is stale, or else what is wrong with a bad record.
	Trouble error
}

var errRefreshHangs = fault.Hint(errors.New("its refresh has not ended in the usual time"), "look for a lock in its way, or for a server that hangs")

// Statuses describes the look-up tables that are kept current. It asks no broker.
func (ts *Tables) Statuses() (statuses []Status) {
	for i, in := range ts.inputs {
		t := ts.slots[i].Load()
		s := Status{Name: in.Variable(), AsOf: t.asOf, Stale: t.trouble != nil, Trouble: t.trouble}
		switch {
		case t.live != nil:
			t.live.describe(&s)
		case in.Refresh == 0:
			continue
		case fault.IsData(t.trouble):
			s.BadRecords = 1 // a refresh stops at the first
		case t.trouble == nil && time.Now().After(t.overdue):
			s.Stale, s.Trouble = true, errRefreshHangs
		}
		statuses = append(statuses, s)
	}
	return statuses
}

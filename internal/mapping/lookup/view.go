package lookup

import (
	"iter"
	"maps"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// watchPatience is how long a miss holds a watch's worker. The watch then shows an outage, and tries again.
const watchPatience = 2 * time.Second

// View is the tables as one Burst sees them.
type View struct {
	tables *Tables
	burst  *card.Burst
	live   []record.Value // made when a followed table is first needed
}

// View returns the tables for b, each time that it runs.
func (ts *Tables) View(b *card.Burst) *View {
	return &View{tables: ts, burst: b, live: make([]record.Value, len(ts.slots))}
}

// Value returns table i.
func (v *View) Value(i int) record.Value {
	t := v.tables.slots[i].Load()
	if t.live == nil {
		return t.value
	}
	if v.live[i].IsNil() {
		v.live[i] = record.NewTable(liveView{v.burst, t.live})
	}
	return v.live[i]
}

// liveView is a followed table as one burst at a time sees it. It answers that a key is absent only once that is
// certain. If it cannot tell, the whole burst fails, and no rule can catch that failure.
type liveView struct {
	burst *card.Burst
	live  *liveTable
}

func (v liveView) Entry(a *record.Arena, key string) (record.Value, bool) {
	value, found, flaw := v.live.rows.Load().entry(a, key)
	if !found && v.confirm() {
		value, found, flaw = v.live.rows.Load().entry(a, key)
	}
	if flaw != nil {
		// The table is to blame, and not the message that asks.
		v.spoil(fault.Mark(fault.Wait, fault.New(fault.SourceDown, "%w", flaw)))
	}
	return value, found
}

func (v liveView) Len() int {
	v.confirm()
	rows := v.live.rows.Load()
	rows.mu.RLock()
	defer rows.mu.RUnlock()
	return rows.indexed.Len()
}

func (v liveView) All() iter.Seq2[string, record.Value] {
	v.confirm()
	rows := v.live.rows.Load()
	rows.mu.RLock()
	defer rows.mu.RUnlock()
	return maps.All(maps.Collect(rows.indexed.All()))
}

// confirm waits until the table has all that was written before the burst's messages were fetched.
func (v liveView) confirm() bool {
	b, patience := v.burst, v.live.in.Traits().Patience
	if v.live.env.Watch {
		patience = watchPatience
	}
	if b.Fetched.IsZero() {
		b.Fetched = time.Now()
	}
	if b.Spoiled == nil {
		v.spoil(v.live.await(b.Context, b.Fetched, patience))
	}
	return b.Spoiled == nil
}

func (v liveView) spoil(err error) {
	if v.burst.Spoiled == nil {
		v.burst.Spoiled = card.About(v.live.in, err)
	}
}

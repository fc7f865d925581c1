package mapping

import (
	"iter"
	"maps"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// watchPatience is how long a miss holds a watch's worker. The watch then shows an outage, and tries again.
const watchPatience = 2 * time.Second

// tableValue returns look-up table i as the burst's rules see it.
func (b *burst) tableValue(i int) record.Value {
	t := b.tables[i].Load()
	if t.live == nil {
		return t.value
	}
	if b.views == nil {
		b.views = make([]record.Value, len(b.tables))
	}
	if b.views[i].IsNil() {
		b.views[i] = record.NewTable(liveView{b, t.live})
	}
	return b.views[i]
}

// liveView is a followed table, for one burst at a time. It answers that something is
// absent only once that is certain. If it cannot tell, it spoils the burst, which no rule can catch.
type liveView struct {
	burst *burst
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
	b, patience := v.burst, v.live.in.consumer.Connection.APITimeout
	if b.options.Watch {
		patience = watchPatience
	}
	if b.fetched.IsZero() {
		b.fetched = time.Now()
	}
	if b.spoiled == nil {
		v.spoil(v.live.await(b.ctx, b.fetched, patience))
	}
	return b.spoiled == nil
}

func (v liveView) spoil(err error) {
	if v.burst.spoiled == nil {
		v.burst.spoiled = about(v.live.in, err)
	}
}

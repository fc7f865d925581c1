package engine

import (
	"sync"
	"time"

	"kafka-adapter/internal/work"
)

// unbundledTime is how long events keep units of their own after a failed commit. Where
// outputs refuse records again and again, each commit of bundles would be made in vain.
const unbundledTime = 10 * time.Second

// bundle is finished events that follow each other in a partition, and whose outputs are in one unit.
// A commit that succeeds never has to visit them. Any other code sees them only after unbundle.
type bundle struct {
	work.Bundle
	first, last  *event
	size, output int64 // the sums of theirs
	duplicates   int
}

var spareBundles = sync.Pool{New: func() any { return new(bundle) }}

// mayBundle reports whether a turn that starts now may make bundles. The lock is held.
func (en *Engine) mayBundle() bool {
	oneByOne := en.Order == ByPartition && en.Batching == nil && en.Pipeline.Depth <= 1
	return oneByOne && !en.Sync && en.clock() >= en.unbundledUntil
}

// keep gives e the outputs that the turn has built for it, or adds both to the turn's bundle.
// Only events that have never run before are sure to follow each other in the lane as they do in the partition.
func (t *turn) keep(e *event, firstTry bool) {
	if !t.bundles || !firstTry || !e.isReusable() || !t.unit.FitsBundle() {
		e.unit, t.unit = t.unit, e.ownUnit()
		t.bundle = nil
		return
	}
	if t.bundle == nil || t.bundle.Len() == chainLength || !t.bundle.HasRoomFor(t.unit) {
		t.bundle = spareBundles.Get().(*bundle)
		t.bundle.first, e.bundle = e, t.bundle
	}
	b := t.bundle
	b.Add(t.unit)
	b.last = e
	b.size += e.size
	b.output += e.output
	b.duplicates += e.changes.Duplicates()
}

// gatherBundle adds to b the bundle that begins with e, and returns it. It returns nil if
// there is none, or if the limit of a commit falls inside it, so that it had to be split.
func (en *Engine) gatherBundle(p *partition, b *batch, e *event) *bundle {
	whole := e.bundle
	if whole == nil {
		return nil
	}
	if en.Pace.reached(b.size + whole.size + whole.output) {
		whole.unbundle()
		return nil
	}
	whole.Origin = p.name
	b.units = append(b.units, &whole.Unit)
	b.take(p, whole.size, whole.output)
	return whole
}

// unbundle gives each event its own outputs again.
func (b *bundle) unbundle() {
	var e *event
	b.Split(func() *work.Unit {
		if e == nil {
			e = b.first
		} else {
			e = e.next
		}
		return e.ownUnit()
	})
	b.free()
}

// free drops what the bundle holds.
func (b *bundle) free() {
	b.Reset()
	b.first.bundle = nil
	b.first, b.last, b.size, b.output = nil, nil, 0, 0
	b.duplicates = 0
	spareBundles.Put(b)
}

// unbundleAll undoes the bundles of a batch that has failed, and reports whether it had any.
func (en *Engine) unbundleAll(b *batch) (some bool) {
	en.mu.Lock()
	defer en.mu.Unlock()
	en.unbundledUntil = en.clock() + unbundledTime
	for _, f := range b.prefixes {
		for e := range f.events {
			if e.bundle != nil {
				e.bundle.unbundle()
				some = true
			}
		}
	}
	return some
}

package engine

import (
	"context"
	"maps"
	"slices"

	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// partition holds the events that are read and not yet committed, oldest first.
type partition struct {
	name       work.Partition
	head, tail *event
	read       work.Position // after the last thing taken in, markers included
	committed  work.Position
	stamp      int64 // the timestamp of the message at or just before read

	inputs  int64 // its part of each budget
	results int64
	// committing is the part of inputs that the commit in progress holds.
	committing int64
	wanted     int64 // the weight of the message that did not fit

	pool  *workerPool
	lanes map[uint64]*lane
	ready laneHeap

	stopAt  *event        // a refused event, which commits stop short of until its next try
	removed chan struct{} // closed when the engine has let go of it

	// While a sequence is gathered, these are how many of its events the batch has, and the last of them.
	gathered     int
	lastGathered *event

	running int  // lanes that are with a worker
	outages int  // events that wait for an outage to end
	more    bool // further messages are known to follow read
	full    bool // paused in the source for lack of room
	spare   bool // served only with capacity that other partitions leave
	dirty   bool // listed in Engine.dirty
	revoked bool // none of its events may start
}

// Assign implements work.Receiver.
func (en *Engine) Assign(starts work.Offsets) {
	en.mu.Lock()
	defer en.mu.Unlock()
	if en.stopping {
		return
	}
	for _, name := range logpos.Sorted(starts) {
		en.partitions[name] = &partition{
			name: name, read: starts[name], committed: starts[name], spare: en.isSpare(name),
			pool: en.joinPool(), lanes: map[uint64]*lane{}, removed: make(chan struct{}),
		}
	}
	en.sorted = nil
	en.shareBudgets()
}

// Revoke implements work.Receiver.
func (en *Engine) Revoke(ctx context.Context, names []work.Partition) error {
	var awaited []*partition
	en.mu.Lock()
	for _, name := range names {
		if p := en.partitions[name]; p != nil {
			awaited = append(awaited, p)
			if !p.revoked {
				p.revoked, en.leaving = true, append(en.leaving, p)
				en.recall(p)
			}
		}
	}
	en.commitNow()
	en.mu.Unlock()
	for _, p := range awaited {
		select {
		case <-p.removed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// removeDrained lets go of the revoked partitions that have nothing left to
// finish or commit. No commit may be in progress.
func (en *Engine) removeDrained() {
	en.leaving = slices.DeleteFunc(en.leaving, func(p *partition) bool {
		drained := p.running == 0 && !p.dirty
		if drained {
			en.remove(p)
		}
		return drained
	})
}

// remove drops a partition with the events that it still holds. The next owner reads those again.
func (en *Engine) remove(p *partition) {
	for e := p.head; e != nil; e = e.next {
		en.release(p, e)
		if e.unit != nil {
			e.unit.Rollback()
		}
		if e.bundle != nil {
			e.bundle.free()
		}
	}
	if en.sequence != nil {
		en.sequence.leave(p)
	}
	maps.DeleteFunc(en.gated, func(l *lane, _ struct{}) bool { return l.partition == p })
	en.full = slices.DeleteFunc(en.full, func(other *partition) bool { return other == p })
	en.leavePool(p)
	// A back-off timer may keep the partition alive for a while yet.
	p.head, p.tail, p.lanes, p.ready, p.revoked = nil, nil, nil, nil, true
	delete(en.partitions, p.name)
	en.sorted = nil
	close(p.removed)
	en.shareBudgets()
	en.useRoom()
}

// release gives back what an event was charged, once it is committed or dropped.
func (en *Engine) release(p *partition, e *event) {
	en.chargeInputs(p, -e.size)
	if e.done {
		en.chargeResults(p, -e.output)
		en.unsettled--
	}
	if e.setbacks > 0 || e.outage {
		en.clearTrouble(p, e)
	}
}

func (en *Engine) chargeInputs(p *partition, size int64) {
	p.inputs += size
	en.inputs.used += size
}

func (en *Engine) chargeResults(p *partition, size int64) {
	p.results += size
	en.results.used += size
}

func (en *Engine) shareBudgets() {
	en.inputs.shareAmong(len(en.partitions))
	en.results.shareAmong(len(en.partitions))
}

// useRoom wakes whatever waited for memory.
func (en *Engine) useRoom() {
	en.openGates()
	en.resumeFull()
	en.room.Raise()
}

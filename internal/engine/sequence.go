package engine

import (
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/work"
)

// After events had to run again, the worker may get only so far ahead of the
// commits. That doubles with each commit, until it is as good as no limit.
const (
	leastLead = 64
	mostLead  = 1 << 30
)

// sequence orders the events of a map with state, across partitions. One worker runs
// them, each sees what the earlier ones changed, and a commit takes a prefix of their order.
//
// A finished event therefore cannot wait while later ones commit. If a commit refuses it, its changes are dropped. The
// events that have read those run again, and so does whatever follows any of these in its partition. The others keep
// their places. A message that an output without a transaction has taken is not sent twice, unless it comes out differently.
type sequence struct {
	finished []finishedEvent // and not committed
	// lead is how many those may be, so that one refusal after another does not have a long queue run again each time.
	lead int
	// reruns holds the finished events that the next rewind must take back.
	reruns map[*event]rerun
	// running says that the worker has a turn, and rewinding that it must not take another.
	running, rewinding bool
	turnEnded          *sync.Cond
}

type finishedEvent struct {
	partition *partition
	event     *event
}

// rerun says how a partition goes on from an event that was taken back.
type rerun struct {
	from *event
	// held says that the event itself is in trouble, and runs again after wait.
	held bool
	wait time.Duration
	// split says that the event is a logical message that runs again in parts.
	split bool
}

func newSequence(mu *sync.Mutex) *sequence {
	return &sequence{lead: mostLead, reruns: map[*event]rerun{}, turnEnded: sync.NewCond(mu)}
}

// gatherInOrder fills b with a prefix of the sequence. Every partition that has a part in it is dirty.
func (en *Engine) gatherInOrder(b *batch) {
	for rest := en.sequence.finished; len(rest) > 0; {
		p, e := rest[0].partition, rest[0].event
		if whole := en.gatherBundle(p, b, e); whole != nil { // its events had one turn, so they follow each other here too
			p.gathered += whole.Len()
			p.lastGathered = whole.last
			rest = rest[whole.Len():]
			continue
		}
		if e.span > 0 {
			if en.isFull(b, e) {
				break
			}
			b.addUnit(p, e)
		}
		b.take(p, e.size, e.output)
		p.gathered++
		p.lastGathered = e
		rest = rest[1:]
	}
	dirty := en.dirty
	en.dirty = nil
	for _, p := range dirty {
		f := prefix{partition: p, count: p.gathered, end: p.committed}
		rest := p.head
		if last := p.lastGathered; last != nil {
			f.end, rest = last.end, last.next
		}
		p.dirty, p.gathered, p.lastGathered = false, 0, nil
		if rest != nil && rest.done {
			en.markDirty(p)
		}
		b.add(f, rest)
	}
}

// advance drops the first events, which are committed.
func (s *sequence) advance(count int) {
	for _, f := range s.finished[:count] {
		if f.partition.stopAt == f.event {
			f.partition.stopAt = nil
		}
	}
	s.finished = slices.Delete(s.finished, 0, count)
	s.lead = min(s.lead, mostLead/2) * 2
}

// leave drops the events of a partition that the engine lets go of.
func (s *sequence) leave(p *partition) {
	s.finished = slices.DeleteFunc(s.finished, func(f finishedEvent) bool { return f.partition == p })
}

// stopWorker waits for the end of the worker's turn, and keeps it from another until rewind. The lock is held.
func (s *sequence) stopWorker() {
	s.rewinding = true
	for s.running {
		s.turnEnded.Wait()
	}
}

// rewind deals with the events whose units were refused, and takes back all that must run again. It follows stopWorker.
func (en *Engine) rewind(refused map[*work.Unit]error) {
	s := en.sequence
	for _, f := range s.finished {
		if f.event.bundle != nil {
			f.event.bundle.unbundle()
		}
	}
	rewound := map[*partition]rerun{}
	s.finished = slices.DeleteFunc(s.finished, func(f finishedEvent) bool {
		p, e := f.partition, f.event
		if _, follows := rewound[p]; !follows {
			stale := e.changes.Stale()
			// A stale event may have another output next time, so its refusal does not count.
			if reason := refused[e.unit]; reason != nil && !stale {
				en.refuse(p, e, en.locate(e, reason))
			}
			again, asked := s.reruns[e]
			if !asked && !stale {
				return false
			}
			again.from = e
			rewound[p] = again
		}
		en.takeBack(p, e)
		s.lead = leastLead
		return true
	})
	clear(s.reruns)
	s.rewinding = false
	for p, again := range rewound {
		en.runAgain(p, again)
	}
	en.openGates()
}

// takeBack makes a finished event one that has yet to run.
func (en *Engine) takeBack(p *partition, e *event) {
	en.chargeResults(p, -e.output)
	en.unsettled--
	e.receipt = e.ownUnit().Receipt(e.receipt)
	e.ownUnit().Rollback()
	e.output, e.done, e.setAside, e.changes = 0, false, false, nil
	if e.skip != nil {
		e.skip.done = false
	}
}

// runAgain gives a partition a new lane, with all its events from one on. The old lane may be waiting for a timer.
func (en *Engine) runAgain(p *partition, again rerun) {
	old := p.lanes[0]
	old.first = nil
	delete(en.gated, old)
	p.ready = nil
	p.pool.waiting = slices.DeleteFunc(p.pool.waiting, func(other *partition) bool { return other == p })

	l := &lane{partition: p}
	p.lanes[0], p.stopAt = l, nil
	for e := again.from; e != nil; e = e.next {
		e.behind, e.timed = nil, false
		l.append(e)
		if e != again.from || !again.held {
			e.attempts = 0
			en.clearTrouble(p, e)
		}
	}
	if again.split {
		en.splitLogical(again.from)
	}
	if !again.held {
		en.offer(l)
		return
	}
	p.stopAt, l.state = again.from, laneAsleep
	en.after(p, again.wait, again.from.waker(func() { en.offer(l) }))
}

package engine

import (
	"container/heap"
	"hash/maphash"
	"slices"
)

// lane is a queue of events that must run one after another: those of a
// partition, or of one key in it.
type lane struct {
	partition   *partition
	key         uint64
	first, last *event
	state       laneState
}

type laneState int

const (
	laneIdle    laneState = iota // empty
	laneReady                    // in its partition's heap
	laneRunning                  // with a worker
	laneGated                    // in Session.gated, since it may not start just now
	laneAsleep                   // backing off after a failure
)

func (l *lane) append(e *event) {
	if l.first == nil {
		l.first = e
	} else {
		l.last.behind = e
	}
	l.last = e
}

// cut removes the events up to last.
func (l *lane) cut(last *event) {
	l.first, last.behind = last.behind, nil
}

// restore puts a cut run of events back at the front.
func (l *lane) restore(first, last *event) {
	if l.first == nil {
		l.last = last
	}
	l.first, last.behind = first, l.first
}

// laneOf finds an event's lane. Keys with one hash share a lane, which costs
// only concurrency, and so do all messages without a key.
func (s *Session) laneOf(p *partition, e *event) *lane {
	var key uint64
	if s.Order == ByKey {
		key = maphash.Bytes(s.keySeed, e.message[0].Key)
	}
	l := p.lanes[key]
	if l == nil {
		l = &lane{partition: p, key: key}
		p.lanes[key] = l
	}
	return l
}

// laneHeap gives the lane with the oldest event first, since that event is the
// one that commits wait for.
type laneHeap []*lane

func (h laneHeap) Len() int      { return len(h) }
func (h laneHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h laneHeap) Less(i, j int) bool {
	return h[i].first.end.Offset < h[j].first.end.Offset
}
func (h *laneHeap) Push(l any) { *h = append(*h, l.(*lane)) }
func (h *laneHeap) Pop() any {
	last := len(*h) - 1
	l := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return l
}

// crew is a number of workers that serve the same partitions, in turn. Their
// goroutines exist only while there is work.
type crew struct {
	number int
	size   int
	busy   int
	served int          // runs so far
	turns  []*partition // those with a ready lane
}

// newCrews returns the crews that partitions are dealt to.
func (s *Session) newCrews(partitions int) []*crew {
	workers := s.Workers
	if workers == 0 {
		workers = partitions
	}
	switch {
	case s.Input.Sync:
		return []*crew{{size: 1}}
	case s.Order != ByPartition:
		return []*crew{{size: workers}}
	}
	crews := make([]*crew, min(workers, partitions))
	for i := range crews {
		crews[i] = &crew{number: i, size: 1}
	}
	return crews
}

func (c *crew) add(l *lane) {
	p := l.partition
	if len(p.ready) == 0 {
		c.turns = append(c.turns, p)
	}
	heap.Push(&p.ready, l)
}

// spareShare gives spare partitions one run in so many, however busy the others are.
const spareShare = 20

// Prefer makes the partitions of all other topics spare.
func (s *Session) Prefer(topic string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.sorted {
		p.spare = p.name.Topic != topic
	}
}

// next decides which partition is served next, and returns its oldest ready lane.
func (c *crew) next() *lane {
	if len(c.turns) == 0 {
		return nil
	}
	c.served++
	sparesTurn := c.served%spareShare == 0
	i := max(slices.IndexFunc(c.turns, func(p *partition) bool { return p.spare == sparesTurn }), 0)
	p := c.turns[i]
	copy(c.turns[1:], c.turns[:i])
	c.turns = c.turns[1:]
	l := heap.Pop(&p.ready).(*lane)
	if len(p.ready) > 0 {
		c.turns = append(c.turns, p)
	}
	return l
}

// wake offers a lane to the workers, unless they have it already or it is backing off.
func (s *Session) wake(l *lane) {
	if l.state == laneIdle || l.state == laneGated {
		delete(s.gated, l)
		s.offer(l)
	}
}

// offer queues a lane that nobody holds, or retires it if it is empty.
func (s *Session) offer(l *lane) {
	p := l.partition
	if l.first == nil {
		l.state = laneIdle
		if s.Order == ByKey {
			delete(p.lanes, l.key)
		}
		return
	}
	l.state = laneReady
	p.crew.add(l)
	if p.crew.busy < p.crew.size && !s.stopping {
		p.crew.busy++
		s.busy++
		s.workers.Go(func() { s.serve(p.crew) })
	}
}

// openGates has every gated lane looked at again.
func (s *Session) openGates() {
	for l := range s.gated {
		s.wake(l)
	}
}

// mayStart decides whether a ready lane runs now. Whatever turns a no into a
// yes must call openGates.
func (s *Session) mayStart(l *lane) bool {
	e, p := l.first, l.partition
	switch {
	case s.paused, s.Input.Sync && s.unsettled > 0:
		return false
	case e == p.head:
		return true // everything else in the partition waits for this one
	case p.stopAt != nil:
		return false
	case p.outages > 0 && !e.outage:
		return false // let those that met the outage find out when it is over
	case !s.results.allows(p.results):
		s.hurry.Raise()
		return false
	}
	return true
}

package engine

import "hash/maphash"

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
	laneGated                    // in Engine.gated, since it may not start just now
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

// restore puts events that were cut back at the front.
func (l *lane) restore(first, last *event) {
	if l.first == nil {
		l.last = last
	}
	l.first, last.behind = first, l.first
}

// laneOf finds an event's lane. Keys with one hash share a lane, which costs
// only concurrency, and so do all messages without a key.
func (en *Engine) laneOf(p *partition, e *event) *lane {
	var key uint64
	if en.Order == ByKey {
		key = maphash.Bytes(en.keySeed, e.message[0].Key)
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

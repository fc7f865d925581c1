package engine

import (
	"cmp"
	"container/heap"
	"slices"

	"kafka-adapter/internal/work"
)

// spareShare gives spare partitions one turn in so many, however busy the others are.
const spareShare = 20

// workerPool is some workers that serve the same partitions, in turn. Their
// goroutines exist only while there is work.
type workerPool struct {
	number     int
	size       int
	busy       int
	partitions int          // how many it serves
	served     int          // turns so far
	waiting    []*partition // those with a ready lane
}

// joinPool returns the pool for one more partition. Under ByPartition each
// pool is one worker, and partitions are dealt to them in turn.
func (en *Engine) joinPool() *workerPool {
	shared := en.Sync || en.Order != ByPartition
	var pool *workerPool
	if len(en.pools) > 0 {
		pool = slices.MinFunc(en.pools, func(a, b *workerPool) int { return a.partitions - b.partitions })
	}
	if pool == nil || !shared && pool.partitions > 0 && len(en.pools) != en.Workers {
		pool = &workerPool{number: len(en.pools), size: 1}
		en.pools = append(en.pools, pool)
	}
	pool.partitions++
	if shared && !en.Sync {
		pool.size = cmp.Or(en.Workers, max(pool.size, pool.partitions))
	}
	return pool
}

func (en *Engine) leavePool(p *partition) {
	p.pool.partitions--
	p.pool.waiting = slices.DeleteFunc(p.pool.waiting, func(other *partition) bool { return other == p })
}

// Prefer gives one topic priority. The partitions of all other topics become spare, and get few turns while it has
// work.
func (en *Engine) Prefer(topic string) {
	en.mu.Lock()
	defer en.mu.Unlock()
	en.preferred = topic
	for name, p := range en.partitions {
		p.spare = en.isSpare(name)
	}
}

func (en *Engine) isSpare(name work.Partition) bool {
	return en.preferred != "" && name.Topic != en.preferred
}

// next decides which partition is served next, and returns its oldest ready lane.
func (pool *workerPool) next() *lane {
	if len(pool.waiting) == 0 {
		return nil
	}
	pool.served++
	sparesTurn := pool.served%spareShare == 0
	i := max(slices.IndexFunc(pool.waiting, func(p *partition) bool { return p.spare == sparesTurn }), 0)
	p := pool.waiting[i]
	pool.waiting = slices.Delete(pool.waiting, i, i+1)
	l := heap.Pop(&p.ready).(*lane)
	if len(p.ready) > 0 {
		pool.waiting = append(pool.waiting, p)
	}
	return l
}

// wake offers a lane to the workers, unless they have it already or it is backing off.
func (en *Engine) wake(l *lane) {
	if l.state == laneIdle || l.state == laneGated {
		delete(en.gated, l)
		en.offer(l)
	}
}

// offer queues a lane that nobody holds, or retires it if it is empty.
func (en *Engine) offer(l *lane) {
	p, pool := l.partition, l.partition.pool
	if l.first == nil || p.revoked {
		l.state = laneIdle
		if en.Order == ByKey {
			delete(p.lanes, l.key)
		}
		return
	}
	l.state = laneReady
	if len(p.ready) == 0 {
		pool.waiting = append(pool.waiting, p)
	}
	heap.Push(&p.ready, l)
	if pool.busy < pool.size && en.serial == nil && en.ctx.Err() == nil {
		pool.busy++
		en.workers.Go(func() {
			en.mu.Lock()
			defer en.mu.Unlock()
			s := en.takeSlot()
			en.serve(pool, &turn{slot: s})
			en.freeSlots = append(en.freeSlots, s)
			pool.busy--
		})
	}
}

// openGates has every gated lane looked at again.
func (en *Engine) openGates() {
	for l := range en.gated {
		en.wake(l)
	}
}

// mayStart reports whether a ready lane may run now. Any change that could let a refused lane run must be followed by
// openGates.
func (en *Engine) mayStart(l *lane) bool {
	e, p := l.first, l.partition
	switch {
	case en.serial != nil:
		return true // its caller sets the pace
	case en.paused, p.revoked, en.Sync && en.unsettled > 0:
		return false
	case en.sequence != nil && en.sequence.rewinding:
		return false
	case en.sequence != nil && len(en.sequence.finished) >= en.sequence.lead:
		en.hurry.Raise()
		return false
	case e == p.head:
		return true // everything else in the partition waits for this one
	case p.stopAt != nil:
		return false
	case p.outages > 0 && !e.outage:
		return false // let those that met the outage find out when it is over
	case !en.results.allows(p.results, 0):
		en.hurry.Raise()
		return false
	}
	return true
}

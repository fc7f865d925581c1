package engine

import (
	"context"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/state"
	"kafka-adapter/internal/work"
)

// A turn ends after this much time or output, so that its events can be
// committed and other lanes are served. The lock is taken once a turn.
const (
	turnTime   = time.Millisecond
	turnOutput = 256 << 10
)

// turn is the first events of one lane, in a worker's hands.
type turn struct {
	slot        *slot // nil in a Serial
	lane        *lane
	first, last *event
	rest        *event // the first that has not finished
	err         error  // why rest failed, if it did
	retries     uint64
	times       RunTimes
	bursts      []Burst // for a Pipeline

	unit    *work.Unit // the empty one that the map builds in next
	bundles bool       // its events may go into bundles
	bundle  *bundle    // the one that the event before rest went into
}

// serve is one worker. It is called under the lock, and returns when its pool has nothing to do.
func (en *Engine) serve(pool *workerPool, t *turn) {
	if t.unit == nil {
		t.unit = new(work.Unit)
	}
	for en.take(pool, t) {
		en.mu.Unlock()
		en.perform(t)
		en.Tally.addTurn(t)
		en.mu.Lock()
		en.settle(t)
	}
}

// take fills t with the pool's next turn, if there is one.
func (en *Engine) take(pool *workerPool, t *turn) bool {
	for en.ctx.Err() == nil {
		l := pool.next()
		if l == nil {
			break
		}
		if !en.mayStart(l) || (en.Batching != nil && !en.closeLogical(l)) {
			l.state = laneGated
			en.gated[l] = struct{}{}
			continue
		}
		*t = turn{slot: t.slot, lane: l, first: l.first, rest: l.first, last: l.last, bursts: t.bursts, unit: t.unit, bundles: en.mayBundle()}
		if en.Batching != nil || en.Sync || en.Order == Unordered {
			t.last = t.first.last()
		}
		l.cut(t.last)
		if en.Order == Unordered {
			// The event leaves for a lane of its own, and the others go on without it.
			t.lane = &lane{partition: l.partition}
			en.offer(l)
		}
		if t.slot != nil {
			en.enter(t.slot, l.partition)
		}
		t.lane.state = laneRunning
		l.partition.running++
		if en.sequence != nil {
			en.sequence.running = true
		}
		return true
	}
	return false
}

// perform runs the map on a turn's events, without the lock.
func (en *Engine) perform(t *turn) {
	if depth := en.depthFrom(t.rest); depth > 1 {
		en.performPipelined(t, depth)
		return
	}
	if en.cores != nil {
		en.cores <- struct{}{}
		defer func() { <-en.cores }()
	}
	defer func() { t.unit.Rollback() }() // it may still hold routes for a bundle
	began := en.clock()
	for at, output := began, int64(0); t.rest != nil && at-began < turnTime && output < turnOutput; {
		e := t.rest
		if e.attempts > 0 || e.outage {
			t.retries++
		}
		firstTry := !e.tried
		e.tried = true
		t.err = en.burst(en.beginTry(t, e, at), t.unit, e)
		if en.Stateful {
			e.changes = state.Of(t.unit)
		}
		now := en.clock()
		t.times.add(now - at)
		if t.err != nil {
			return
		}
		t.unit.Credit(e.receipt)
		e.output = t.unit.Size()
		t.keep(e, firstTry)
		at, output, t.rest = now, output+e.output, e.last().behind
	}
}

// TimedMapper is a Mapper that is also told a time by which the messages had been fetched.
type TimedMapper func(ctx context.Context, u *work.Unit, messages []header.Message, fetched time.Time) error

// Burst implements Mapper.
func (m TimedMapper) Burst(ctx context.Context, u *work.Unit, messages []header.Message) error {
	return m(ctx, u, messages, time.Now())
}

func (en *Engine) burst(ctx context.Context, u *work.Unit, e *event) error {
	if timed, ok := en.Map.(TimedMapper); ok {
		return timed(ctx, u, e.messages(), en.began.Add(e.last().arrived))
	}
	return en.Map.Burst(ctx, u, e.messages())
}

// settle records the results of a turn, and queues its lane again, at once or after a back-off.
func (en *Engine) settle(t *turn) {
	l, p := t.lane, t.lane.partition
	for e := t.first; e != t.rest; e = e.behind {
		en.finish(p, e)
	}
	var wait time.Duration
	failed := t.rest
	cancelled := en.endTries(t)
	if t.err != nil && (en.ctx.Err() == nil || en.serial != nil) {
		if cancelled {
			// Without an order, it only followed the event that was meant, and runs again.
			en.giveUp(p, failed, errCancelled)
		} else {
			wait = en.judge(p, failed, t.err)
		}
		if failed.done {
			t.rest = failed.behind
		}
	}
	if t.rest != nil {
		l.restore(t.rest, t.last)
	}
	p.running--
	if en.sequence != nil {
		en.sequence.running = false
		en.sequence.turnEnded.Signal()
	}
	if p.revoked {
		en.commitNow()
	}
	if wait == 0 {
		en.offer(l)
		return
	}
	l.state = laneAsleep
	en.after(p, wait, t.rest.waker(func() { en.offer(l) }))
}

// finish marks an event as ready to commit.
func (en *Engine) finish(p *partition, e *event) {
	e.done = true
	en.chargeResults(p, e.output)
	en.unsettled++
	if en.sequence != nil {
		en.sequence.finished = append(en.sequence.finished, finishedEvent{p, e})
	}
	if e.setbacks > 0 && e != p.stopAt { // one that a commit has refused is in trouble until a commit takes it
		en.clearTrouble(p, e)
	}
	en.markDirty(p)
	// Commit early. With this much finished, waiting for the interval to end would leave no room for new messages.
	en.finished += e.size
	if en.finished >= inputBudget/3 || en.Sync || e.awaited {
		en.finished = 0
		en.hurry.Raise()
	}
}

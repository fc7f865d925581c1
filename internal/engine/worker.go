package engine

import (
	"time"

	"kafka-adapter/header"
)

// A run ends after this much time or output, so that its events can be
// committed and other lanes get their turn. The lock is taken once a run.
const (
	runTime   = time.Millisecond
	runOutput = 256 << 10
)

// run is a stretch of one lane in a worker's hands.
type run struct {
	lane        *lane
	first, last *event
	rest        *event // the first that has not finished
	err         error  // why rest failed, if it did
	retries     uint64
	times       RunTimes
}

// serve is one worker. It ends when its crew has nothing to do.
func (s *Session) serve(c *crew) {
	var r run
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.take(c, &r) {
		s.mu.Unlock()
		s.perform(&r)
		s.Tally.addRun(&r)
		s.mu.Lock()
		s.settle(&r)
	}
	c.busy--
	if s.busy--; s.busy == 0 && s.stopping {
		s.commitNow()
	}
}

// take fills r with the crew's next run, if there is one.
func (s *Session) take(c *crew, r *run) bool {
	for !s.stopping && s.ctx.Err() == nil {
		l := c.next()
		if l == nil {
			break
		}
		if !s.mayStart(l) || (s.Input.Layout.Logical && !s.closeLogical(l)) {
			l.state = laneGated
			s.gated[l] = struct{}{}
			continue
		}
		*r = run{lane: l, first: l.first, rest: l.first, last: l.last}
		if s.Input.Layout.Logical || s.Input.Sync || s.Order == Unordered {
			r.last = r.first.member(r.first.span - 1)
		}
		l.cut(r.last)
		if s.Order == Unordered {
			// The event leaves for a lane of its own, and the others go on without it.
			r.lane = &lane{partition: l.partition}
			s.offer(l)
		}
		r.lane.state = laneRunning
		return true
	}
	return false
}

// perform runs the map on a run's events, without the lock.
func (s *Session) perform(r *run) {
	if s.cores != nil {
		s.cores <- struct{}{}
		defer func() { <-s.cores }()
	}
	began := s.clock()
	for at, output := began, int64(0); r.rest != nil && at-began < runTime && output < runOutput; {
		e := r.rest
		messages, behind := e.messages()
		if e.attempts > 0 || e.outage {
			r.retries++
		}
		r.err = s.Config.Run(s.ctx, e.unit, messages)
		now := s.clock()
		r.times.add(now - at)
		if r.err != nil {
			e.unit.Rollback()
			return
		}
		e.output = e.unit.Size()
		at, output, r.rest = now, output+e.output, behind
	}
}

// messages returns what the map gets for e, and the event that comes after.
func (e *event) messages() ([]header.Message, *event) {
	if e.span <= 1 {
		e.span = 1
		return e.message[:], e.behind
	}
	messages := make([]header.Message, e.span)
	for i := range messages {
		messages[i], e = e.message[0], e.behind
	}
	return messages, e
}

// settle records what a run did, and hands its lane back.
func (s *Session) settle(r *run) {
	p := r.lane.partition
	for e := r.first; e != r.rest; e = e.behind {
		s.finish(p, e)
	}
	var wait time.Duration
	if failed := r.rest; r.err != nil && s.ctx.Err() == nil {
		if wait = s.judge(p, failed, r.err); failed.done {
			r.rest = failed.behind
		}
	}
	if r.rest != nil {
		r.lane.restore(r.rest, r.last)
	}
	if wait == 0 {
		s.offer(r.lane)
		return
	}
	l := r.lane
	l.state = laneAsleep
	s.after(wait, func() { s.offer(l) })
}

// finish marks an event as ready to commit.
func (s *Session) finish(p *partition, e *event) {
	e.done = true
	p.results += e.output
	s.results.used += e.output
	s.unsettled++
	if e.setbacks > 0 {
		s.clearTrouble(p, e)
	}
	s.markDirty(p)
	// Waiting out the interval with this much finished would stall the intake.
	if s.finished += e.size; s.finished >= inputBudget/3 || s.Input.Sync {
		s.finished = 0
		s.hurry.Raise()
	}
}

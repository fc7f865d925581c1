package engine

import (
	"fmt"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
	"kafka-adapter/internal/work/errtopic"
)

const (
	minBackoff = 100 * time.Millisecond
	maxBackoff = 30 * time.Second
	// maxOutageBackoff is short, as it delays the return to work after every outage.
	maxOutageBackoff = 5 * time.Second
)

// OutageBackoff is the wait after an outage has been met so many times in a row.
func OutageBackoff(times int) time.Duration { return grow(minBackoff, times, maxOutageBackoff) }

func grow(base time.Duration, times int, limit time.Duration) time.Duration {
	for ; times > 1 && base < limit; times-- {
		base *= 2
	}
	return min(base, limit)
}

// judge decides what follows a failed run, and returns how long the lane waits.
func (s *Session) judge(p *partition, e *event, err error) time.Duration {
	switch class := fault.Classify(err); {
	case class == fault.NeedsPerson:
		s.cancel(err)
		return 0
	case class != fault.BadData:
		return s.waitOut(p, e, err)
	}
	if e.outage {
		s.clearTrouble(p, e)
	}
	e.attempts++
	switch {
	case e.span > 1 && (e.halved || e.attempts >= s.Attempts):
		s.Tally.addFailure(e, err, Split)
		e.halve()
		return 0
	case e.attempts < s.Attempts:
		s.Tally.addFailure(e, err, Retried)
		return s.Backoff
	case s.ErrorTarget != nil:
		if err = s.writeLetter(e, err); err == nil {
			s.finish(p, e)
			return 0
		}
	}
	return s.block(p, e, err)
}

// writeLetter replaces an event's outputs with its message for the error topic.
func (s *Session) writeLetter(e *event, cause error) error {
	failure := errtopic.Failure{Watch: s.Watch, Code: fault.ExitCode(cause), Reason: cause.Error(), Attempts: e.attempts}
	letter := errtopic.Message(&e.message[0], failure)
	unit := new(work.Unit)
	if err := unit.Put(s.ErrorTarget, &letter); err != nil {
		return refusedLetter(err)
	}
	s.Tally.addFailure(e, cause, SetAside)
	e.unit.Rollback()
	e.unit, e.output, e.letter = unit, unit.Size(), true
	return nil
}

func refusedLetter(err error) error {
	return fmt.Errorf("the error topic did not take the message: %w", err)
}

// waitOut shows an event as having met an outage, and returns the wait before its next try.
func (s *Session) waitOut(p *partition, e *event, err error) time.Duration {
	s.Tally.addFailure(e, err, Waiting)
	s.setTrouble(p, e, err, true)
	return OutageBackoff(e.setbacks)
}

// block shows an event as blocking its partition, and returns the wait before its next try.
func (s *Session) block(p *partition, e *event, err error) time.Duration {
	if s.ErrorTarget == nil && fault.HintOf(err) == "" {
		err = fault.Hint(err, "fix the cause, or add -ETP TOPIC to set such messages aside")
	}
	s.Tally.addFailure(e, err, Blocked)
	s.setTrouble(p, e, err, false)
	return grow(max(s.Backoff, minBackoff), e.setbacks, max(s.Backoff, maxBackoff))
}

// refuse deals with a finished event whose output the broker would not take.
// The same output would be refused again, so the map is not retried.
func (s *Session) refuse(p *partition, e *event, err error) {
	switch {
	case e.letter:
		err = refusedLetter(err)
	case e.span > 1:
		s.Tally.addFailure(e, err, Split)
		s.reopen(p, e)
		return
	case s.ErrorTarget != nil:
		e.attempts++
		before := e.output
		if err = s.writeLetter(e, fault.Default(fault.BadOutput, err)); err == nil {
			p.results += e.output - before
			s.results.used += e.output - before
			return
		}
	}
	s.hold(p, e, s.block(p, e, err))
}

// hold leaves a partition out of commits for a while. The event keeps its
// unit, so that what the broker has acknowledged of it is not sent again.
func (s *Session) hold(p *partition, e *event, wait time.Duration) {
	p.stopAt = e
	s.after(wait, func() {
		if p.stopAt == e {
			p.stopAt = nil
			s.markDirty(p)
		}
	})
}

// reopen has a finished logical message run again, as two halves. They get a
// lane of their own, since later events of the old one may be running.
func (s *Session) reopen(p *partition, leader *event) {
	p.results -= leader.output
	s.results.used -= leader.output
	s.unsettled -= leader.span
	leader.unit.Rollback()
	leader.output = 0
	l := &lane{partition: p}
	for e, left := leader, leader.span; left > 0; e, left = e.next, left-1 {
		e.done, e.behind = false, nil
		l.append(e)
	}
	leader.halve()
	s.offer(l)
}

func (s *Session) setTrouble(p *partition, e *event, err error, outage bool) {
	if outage && !e.outage {
		e.outage = true
		p.outages++
	}
	e.setbacks++
	since := time.Now()
	if earlier, ok := s.troubles[e]; ok {
		since = earlier.Since
	}
	s.troubles[e] = Trouble{Partition: p.name, Offset: e.message[0].Offset, Reason: e.reason(err), Outage: outage, Since: since}
}

func (s *Session) clearTrouble(p *partition, e *event) {
	delete(s.troubles, e)
	e.setbacks = 0
	if e.outage {
		e.outage = false
		if p.outages--; p.outages == 0 {
			s.openGates()
		}
	}
}

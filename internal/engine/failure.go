package engine

import (
	"errors"
	"fmt"
	"math"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

const (
	minBackoff = 100 * time.Millisecond
	maxBackoff = 30 * time.Second
	// forever is the wait of an event that has halted a Serial.
	forever time.Duration = math.MaxInt64
)

// judge decides whether a failed event is retried, split, set aside or blocks its partition. It returns how long the
// lane waits.
func (en *Engine) judge(p *partition, e *event, err error) time.Duration {
	switch class := fault.Classify(err); {
	case en.serial != nil && (class != fault.BadData || en.Errors == nil):
		return en.block(p, e, err)
	case class == fault.NeedsPerson:
		en.cancel(err)
		return 0
	case en.giveUp(p, e, err):
		return 0
	case class != fault.BadData:
		return en.waitOut(p, e, err)
	case e.outage && e != p.stopAt:
		en.clearTrouble(p, e)
	}
	e.attempts++
	spent := e.attempts >= en.Attempts || fault.Recurs(err)
	switch {
	case e.span > 1 && (e.split || spent):
		en.noteFailure(e, err, Split)
		en.splitLogical(e)
		return 0
	case !spent:
		en.noteFailure(e, err, Retried)
		return en.Backoff
	case en.Errors != nil:
		if err = en.setAside(p, e, err); err == nil {
			en.finish(p, e)
			return 0
		}
	}
	return en.block(p, e, err)
}

// setAside replaces an event's outputs with its messages for the error topic.
func (en *Engine) setAside(p *partition, e *event, cause error) error {
	return en.setAsideIn(en.Errors, p, e, cause)
}

func (en *Engine) setAsideIn(asider SetAsider, p *partition, e *event, cause error) error {
	unit := new(work.Unit)
	err := asider.SetAside(unit, e.messages(), cause, e.attempts)
	if err == nil {
		err = en.audit(unit, e, cause)
	}
	if err != nil {
		unit.Rollback()
		if errors.Is(err, cause) {
			return err
		}
		return en.notSetAside(err)
	}
	en.noteFailure(e, cause, SetAside)
	if e.done {
		en.chargeResults(p, unit.Size()-e.output)
	}
	e.ownUnit().Rollback()
	e.unit, e.output, e.setAside = unit, unit.Size(), true
	return nil
}

// audit records, in a new unit, that an event ends without its outputs.
func (en *Engine) audit(unit *work.Unit, e *event, cause error) error {
	if en.Audit == nil {
		return nil
	}
	return en.Audit(unit, work.Mark{}, e.messages(), cause, e.skip != nil)
}

func (en *Engine) notSetAside(err error) error {
	if en.serial != nil {
		return err
	}
	return fmt.Errorf("the error topic did not take the message: %w", err)
}

// waitOut shows an event as having met an outage, and returns the wait before its next try.
func (en *Engine) waitOut(p *partition, e *event, err error) time.Duration {
	en.noteFailure(e, err, Waiting)
	en.setTrouble(p, e, err, true)
	return wait.AfterOutage(e.setbacks)
}

// block shows an event as blocking its partition, and returns the wait before its next try.
func (en *Engine) block(p *partition, e *event, err error) time.Duration {
	if en.serial != nil {
		en.halted = err
		return forever
	}
	if en.Errors == nil && fault.HintOf(err) == "" {
		err = fault.Hint(err, "fix the cause, or add -ETP TOPIC to set such messages aside")
	}
	en.noteFailure(e, err, Blocked)
	en.setTrouble(p, e, err, false)
	return wait.Doubling(max(en.Backoff, minBackoff), e.setbacks, max(en.Backoff, maxBackoff))
}

// refuse deals with a finished event whose output the broker would not take.
// The map is not run again, because the broker would refuse the same output again.
func (en *Engine) refuse(p *partition, e *event, err error) {
	// Without a transaction, the run verb would rather set all of it aside than send an output twice.
	whole := en.serial != nil && (en.Errors == nil || partlyStored(err))
	switch {
	case en.undoSkip(p, e, err), en.obey(p, e, fault.Default(fault.BadOutput, err)):
		return
	case work.Mended(err):
		en.rebuild(p, e)
		return
	case e.setAside:
		err = en.notSetAside(err)
	case e.span > 1 && !whole:
		en.noteFailure(e, err, Split)
		en.reopen(p, e)
		return
	case en.Errors != nil:
		e.attempts++
		if err = en.setAside(p, e, fault.Default(fault.BadOutput, err)); err == nil {
			return
		}
	}
	en.hold(p, e, en.block(p, e, err))
}

func partlyStored(err error) bool {
	failure, ok := errors.AsType[work.Partial](err)
	return ok && failure.PartlyStored()
}

// hold leaves a partition out of commits for a while. The event keeps its
// unit, so that what the broker has acknowledged of it is not sent again.
// In a sequence it cannot, and runs again after the wait.
func (en *Engine) hold(p *partition, e *event, wait time.Duration) {
	if en.sequence != nil {
		en.sequence.reruns[e] = rerun{held: true, wait: wait}
		return
	}
	p.stopAt = e
	en.after(p, wait, e.waker(func() {
		if p.stopAt == e {
			p.stopAt = nil
			en.markDirty(p)
		}
	}))
}

// rebuild has a finished event run again, without sending twice what a failed commit has delivered.
func (en *Engine) rebuild(p *partition, e *event) {
	e.receipt = e.ownUnit().Receipt(e.receipt)
	en.reopen(p, e)
}

// reopen has a finished event run again, and a logical message in parts. They get a
// lane of their own, since later events of the old one may be running.
func (en *Engine) reopen(p *partition, leader *event) {
	if en.sequence != nil {
		en.sequence.reruns[leader] = rerun{split: leader.span > 1}
		return
	}
	en.chargeResults(p, -leader.output)
	en.unsettled -= leader.span
	leader.unit.Rollback()
	leader.output = 0
	l := &lane{partition: p}
	for e, left := leader, leader.span; left > 0; e, left = e.next, left-1 {
		e.done, e.behind = false, nil
		l.append(e)
	}
	if leader.span > 1 {
		en.splitLogical(leader)
	}
	en.offer(l)
}

func (en *Engine) setTrouble(p *partition, e *event, err error, outage bool) {
	if outage && !e.outage {
		e.outage = true
		p.outages++
	}
	e.setbacks++
	since := time.Now()
	if earlier, ok := en.troubles[e]; ok {
		since = earlier.Since
	}
	en.troubles[e] = Trouble{Partition: p.name, Offset: e.message[0].Offset, Reason: e.reason(err), Outage: outage, Since: since}
}

func (en *Engine) clearTrouble(p *partition, e *event) {
	delete(en.troubles, e)
	e.setbacks = 0
	if e.outage {
		e.outage = false
		p.outages--
		if p.outages == 0 {
			en.openGates()
		}
	}
}

func (en *Engine) noteFailure(e *event, err error, outcome Outcome) {
	e.failed = true
	en.Tally.addFailure(e, err, outcome)
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// skipGrace is how long a try may have run before a skip cancels it.
const skipGrace = 2 * time.Second

var (
	// ErrNotBlocked is the answer about a message that holds up none of the engine's partitions.
	ErrNotBlocked = errors.New("that message does not block a partition of this launcher")
	// ErrMoved says that the engine let go of the partition before the skip was committed.
	ErrMoved = errors.New("this launcher gave up the partition before the skip was confirmed")

	errPaused    = fault.Hint(errors.New("the watch is paused, so nothing ran"), "resume it first")
	errOrdered   = errors.New("somebody else is skipping it already")
	errRunning   = fault.Hint(errors.New("its try is still running, so no other was started"), "a skip cancels the try")
	errCancelled = fault.New(fault.Failed, "its try had not ended, and was cancelled by a skip")
)

// PendingError says that a skip is carried out, and may still commit.
type PendingError struct {
	// Wait is the rest of Skip. It returns when the skip is committed or undone, or the engine lets go of the partition.
	Wait func() (skipped bool, err error)
}

func (*PendingError) Error() string {
	return "the skip is not committed yet; it counts only once the partition has moved on"
}

// skipOrder is an operator's request to give up on an event. It is carried out when the event next fails, because at
// that moment neither a worker nor a commit is using it. It stays with the event until that commits or the order fails.
type skipOrder struct {
	to   SetAsider // nil to discard
	done bool
	err  error // why it has failed

	partition *partition
	event     *event
	offset    int64
}

// blockedAt finds an event that is in trouble or running by its place, written as topic:partition-offset. The lock is held.
func (en *Engine) blockedAt(place string) (*partition, *event, error) {
	isAt := func(p *partition, e *event) bool {
		return p != nil && fault.ShortPlace(p.name.Topic, p.name.Index, e.message[0].Offset) == place
	}
	for e, t := range en.troubles {
		if p := en.reading(t.Partition); isAt(p, e) {
			return p, e, nil
		}
	}
	// This includes a partition that is being revoked, since a try that hangs holds that up too.
	for _, s := range en.slots {
		if e := s.event.Load(); e != nil && isAt(s.partition, e) {
			return s.partition, e, nil
		}
	}
	return nil, nil, ErrNotBlocked
}

// Blocked returns a copy of the message that holds up its partition at place.
func (en *Engine) Blocked(place string) (header.Message, error) {
	en.mu.Lock()
	defer en.mu.Unlock()
	_, e, err := en.blockedAt(place)
	if err != nil {
		return header.Message{}, err
	}
	return e.message[0].Clone(), nil
}

// Retry ends the wait of the message at place.
func (en *Engine) Retry(place string) error {
	en.mu.Lock()
	defer en.mu.Unlock()
	p, e, err := en.blockedAt(place)
	if err != nil {
		return err
	}
	// The unit holds what its map has read by itself, which the operator may have corrected.
	if e.done && p.stopAt == e && e.unit.Divided() && en.sequence == nil && !en.paused {
		p.stopAt = nil
		en.rebuild(p, e)
		return nil
	}
	if _, took := en.slotOf(e); took >= skipGrace {
		return errRunning
	}
	return en.hasten(e)
}

// hasten ends an event's wait, unless a pause would keep it from running.
func (en *Engine) hasten(e *event) error {
	if s, _ := en.slotOf(e); s != nil {
		return nil
	}
	if en.paused && !e.done {
		return errPaused
	}
	if e.wake != nil {
		e.wake()
	}
	return nil
}

func (en *Engine) give(order *skipOrder, place string) error {
	en.mu.Lock()
	defer en.mu.Unlock()
	p, e, err := en.blockedAt(place)
	if err != nil {
		return err
	}
	if e.skip != nil {
		return errOrdered
	}
	if err := en.hasten(e); err != nil {
		return err
	}
	e.skip = order
	order.partition, order.event, order.offset = p, e, e.message[0].Offset
	return nil
}

// Skip tries the message at place once more, and cancels a try that has run for skipGrace. Unless the try succeeds,
// the message goes to the SetAsider, or with nil nowhere, in the commit of its offset. Skip waits for that commit, and
// reports false if the try succeeded. If it ends earlier, an order that is not yet carried out is withdrawn.
func (en *Engine) Skip(ctx context.Context, place string, to SetAsider) (skipped bool, err error) {
	order := &skipOrder{to: to}
	if err := en.give(order, place); err != nil {
		return false, err
	}
	return en.await(ctx, order, 10*time.Millisecond)
}

// await looks at an order at intervals, until its outcome is known or ctx ends.
func (en *Engine) await(ctx context.Context, order *skipOrder, interval time.Duration) (skipped bool, err error) {
	for err == nil {
		patient := wait.Sleep(ctx, interval)
		en.mu.Lock()
		// Once it is committed, the event belongs to another message.
		committed := order.err == nil && order.partition.committed.Offset > order.offset
		if !committed {
			err = en.pursue(order, patient)
		}
		skipped = order.done
		en.mu.Unlock()
		if committed {
			return skipped, nil
		}
	}
	return false, err
}

// pursue cancels a try that keeps an order waiting. It returns an error when there is no point in waiting on.
func (en *Engine) pursue(order *skipOrder, patient bool) error {
	p, e := order.partition, order.event
	switch {
	case order.err != nil:
		return fmt.Errorf("it was not skipped: %w", order.err)
	case en.ctx.Err() != nil, en.partitions[p.name] != p:
		return ErrMoved
	case order.done && !patient:
		return &PendingError{Wait: func() (bool, error) { return en.await(context.Background(), order, time.Second) }}
	}
	s, took := en.slotOf(e)
	if patient {
		if took >= skipGrace {
			s.cancelled = true
			s.cancel()
		}
		return nil
	}
	e.skip = nil
	switch {
	case s != nil:
		return errors.New("nothing was skipped, as the message's try has not ended yet")
	case e.done:
		return errors.New("nothing was skipped, as the message has been mapped and waits for its commit")
	case en.paused:
		return errPaused
	}
	return errors.New("nothing was skipped, as the message's next try has not begun; its worker is busy with another")
}

// giveUp follows a failed try of an event that is to be skipped, and reports whether it has dealt with the event.
// A logical message is split, since the order is for its first message alone.
func (en *Engine) giveUp(p *partition, e *event, cause error) bool {
	if e.skip == nil {
		return false
	}
	if e.span > 1 {
		en.noteFailure(e, cause, Split)
		en.clearTrouble(p, e)
		en.splitLogical(e)
		return true
	}
	e.attempts++
	if !en.obey(p, e, cause) {
		e.attempts--
		return false
	}
	en.finish(p, e)
	return true
}

// obey carries out an order to skip an event that has just failed, and reports whether it did.
func (en *Engine) obey(p *partition, e *event, cause error) bool {
	order := e.skip
	if order == nil || e.span > 1 {
		return false
	}
	if order.to != nil {
		if e.done && !e.setAside {
			e.receipt = e.ownUnit().Receipt(e.receipt) // in case the skip is undone
		}
		order.err = en.setAsideIn(order.to, p, e, cause)
		order.done = order.err == nil
		if !order.done {
			e.skip = nil
		}
		return order.done
	}
	if order.done {
		return false // what is left of a discarded event has been refused
	}
	unit := new(work.Unit)
	if order.err = en.audit(unit, e, cause); order.err != nil {
		unit.Rollback()
		e.skip = nil
		return false
	}
	if e.done {
		en.chargeResults(p, unit.Size()-e.output)
	}
	en.noteFailure(e, cause, Discarded)
	e.ownUnit().Rollback()
	unit.NoteAside(e.messages(), cause)
	e.unit, e.output = unit, unit.Size()
	e.setAside, order.done = false, true
	return true
}

// undoSkip follows a commit that could not save a skipped message, and reports whether e is one. The event runs
// again, and so holds up its partition as before. Otherwise it would wait for ever for a mistyped topic.
func (en *Engine) undoSkip(p *partition, e *event, err error) bool {
	order := e.skip
	if order == nil || !order.done || order.to == nil {
		return false
	}
	order.done, order.err = false, err
	e.skip, e.setAside = nil, false
	en.noteFailure(e, en.notSetAside(err), Retried)
	en.reopen(p, e)
	return true
}

// waker wraps act so that it runs only once, and stores it in the event. The back-off timer calls it, unless an
// operator's retry has done so first.
func (e *event) waker(act func()) func() {
	woken := false
	e.wake = func() {
		if !woken {
			woken = true
			act()
		}
	}
	return e.wake
}

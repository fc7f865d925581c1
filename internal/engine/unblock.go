package engine

import (
	"context"
	"errors"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
)

// ErrNotBlocked is the answer about a message that holds up none of the engine's partitions.
var ErrNotBlocked = errors.New("that message does not block a partition of this launcher")

// skipOrder is an operator's request to give up on an event. It is carried out when the event next fails, because at
// that moment neither a worker nor a commit is using it.
type skipOrder struct {
	to        ErrorSink // nil to discard
	done      bool
	withdrawn bool
}

// blockedAt finds an event by its place, written as topic:partition-offset. The lock is held.
func (en *Engine) blockedAt(place string) (*event, Trouble, error) {
	for e, t := range en.troubles {
		// In an outage the message is not at fault, unless it is its error topic that is away.
		p := en.reading(t.Partition)
		if fault.ShortPlace(t.Partition.Topic, t.Partition.Index, t.Offset) == place && p != nil && (!t.Outage || e.setAside || e == p.stopAt) {
			return e, t, nil
		}
	}
	return nil, Trouble{}, ErrNotBlocked
}

// Blocked returns a copy of the message that blocks its partition at place.
func (en *Engine) Blocked(place string) (header.Message, error) {
	en.mu.Lock()
	defer en.mu.Unlock()
	e, _, err := en.blockedAt(place)
	if err != nil {
		return header.Message{}, err
	}
	return e.message[0].Clone(), nil
}

// Retry ends the wait of the blocked message at place.
func (en *Engine) Retry(place string) error {
	_, err := en.order(place, nil)
	return err
}

func (en *Engine) order(place string, order *skipOrder) (Trouble, error) {
	en.mu.Lock()
	defer en.mu.Unlock()
	e, trouble, err := en.blockedAt(place)
	if err != nil {
		return trouble, err
	}
	if order != nil {
		e.skip = order
	}
	if e.wake != nil {
		e.wake()
	}
	return trouble, nil
}

// Skip tries the blocked message at place once more. If that fails, the message goes to the
// sink, or with nil nowhere, in the commit of its offset. Skip waits for that commit, and reports
// false if the try succeeded. If it ends earlier, an order that is not yet carried out is withdrawn.
func (en *Engine) Skip(ctx context.Context, place string, to ErrorSink) (skipped bool, err error) {
	order := &skipOrder{to: to}
	trouble, err := en.order(place, order)
	for err == nil {
		waited := wait.Sleep(ctx, 10*time.Millisecond) && en.ctx.Err() == nil
		en.mu.Lock()
		p := en.partitions[trouble.Partition]
		committed := p != nil && p.committed.Offset > trouble.Offset
		skipped, order.withdrawn = order.done, !waited
		en.mu.Unlock()
		switch {
		case committed:
			return skipped, nil
		case !waited && skipped:
			err = errors.New("the skip is not committed yet; it counts only once the partition has moved on")
		case !waited:
			err = errors.New("nothing was skipped, as the message's next try has not ended; the watch may be paused")
		}
	}
	return false, err
}

// obey carries out an order to skip an event that has just failed, and reports whether it did.
func (en *Engine) obey(p *partition, e *event, cause error) bool {
	order := e.skip
	e.skip = nil
	if order == nil || order.withdrawn {
		return false
	}
	if order.to != nil {
		order.done = en.setAsideIn(order.to, p, e, cause) == nil
		return order.done
	}
	if e.done {
		en.chargeResults(p, -e.output)
	}
	e.unit.Rollback()
	e.unit.NoteAside(e.messages(), cause)
	e.output, e.setAside, order.done = 0, false, true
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

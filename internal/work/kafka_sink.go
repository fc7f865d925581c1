package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
)

// kafkaSink is the Sink for all of a commit's messages, whatever their targets,
// since those on one cluster share a transaction. Without a transaction a
// message is visible from Prepare on, and its unit notes that it was sent.
type kafkaSink struct {
	units      []*Unit
	plans      []sendPlan
	deliveries []*delivery
	carrier    *delivery // the transaction that the inputs' progress has joined
	lastWave   int

	size                   int64 // of the whole commit
	messages, storedBefore int64
	refusals               []*produce.RefusedError
	surveyed               bool // refusals is complete
	ackErr                 error
	mu                     sync.Mutex // for acknowledge
}

// Prepare returns when every message that went out has its outcome.
func (k *kafkaSink) Prepare(ctx context.Context, progress []*Progress) error {
	if len(k.deliveries) == 0 {
		return nil
	}
	if k.carrier != nil { // it commits last
		k.deliveries = append(slices.DeleteFunc(k.deliveries, func(d *delivery) bool { return d == k.carrier }), k.carrier)
	}
	err := k.send(ctx)
	for _, p := range progress {
		if err == nil && p.InTransaction() {
			stored := k.carrier.stored
			err = p.add(ctx, k.carrier.producer)
			k.carrier.stored = stored // a record of progress is none of the user's messages
		}
	}
	return err
}

// Publish commits the transactions.
func (k *kafkaSink) Publish(ctx context.Context) error {
	for _, d := range k.deliveries {
		if !d.producers.transactional() {
			continue
		}
		if err := d.commit(ctx); err != nil {
			return err
		}
	}
	return k.finish(ctx, nil)
}

// Abort ends the transactions that are open, and adds what became of the messages.
func (k *kafkaSink) Abort(ctx context.Context, cause error) error {
	err := k.finish(ctx, cause)
	if k.ackErr != nil {
		err = fault.Mark(fault.NeedsPerson, fmt.Errorf("%w; %s", err, k.ackErr.Error()))
	}
	if errors.Is(err, ErrInDoubt) {
		err = fault.Hint(fault.New(fault.TargetDown, "%w", err), "a run that reads with -GID can simply be repeated; otherwise look at the topic first")
	}
	err = k.counted(fault.Default(fault.TargetDown, err))
	if len(k.deliveries) == 0 {
		return err
	}
	return traced(k.deliveries[0].producers.cluster.Trace(), err)
}

func (*kafkaSink) Settle(bool) {}

// finish gives the producers back. It returns err, or the fencing that lay behind it.
func (k *kafkaSink) finish(ctx context.Context, err error) error {
	for _, d := range k.deliveries {
		if fenced := d.finish(ctx); fenced != nil && d.inDoubt {
			err = fmt.Errorf("%w; %w", err, fenced)
		} else if fenced != nil {
			err = fenced
		}
		k.ackErr = cmp.Or(k.ackErr, d.acks.close())
	}
	return err
}

// committed reports whether a route's messages went into a transaction that committed.
func (k *kafkaSink) committed(r *route) bool {
	d := k.plan(r).delivery
	return d != nil && d.committed
}

// counted adds to a failure what became of the messages, if there were any.
func (k *kafkaSink) counted(err error) error {
	if err == nil || k.messages == 0 {
		return err
	}
	failure := &WriteError{Stored: k.storedBefore, Refused: map[*Unit]error{}, Surveyed: k.surveyed, Err: err}
	for _, d := range k.deliveries {
		stored, unknown := d.outcomes()
		failure.Stored += stored
		failure.Unknown += unknown
	}
	failure.NotStored = k.messages - failure.Stored - failure.Unknown
	for _, refusal := range slices.Backward(k.refusals) { // a unit's first refusal counts
		if unit, _ := k.untag(refusal.Tag); fault.IsData(err) {
			failure.Refused[unit] = &WriteError{Stored: failure.Stored, NotStored: failure.NotStored, Unknown: failure.Unknown, Err: refusal}
		}
	}
	return failure
}

// worthRepeating reports whether a commit that failed with err should be made again
// at once: its transaction now gets more time, or its producer knows a topic's new id.
func (k *kafkaSink) worthRepeating(err error) bool {
	failure, ok := errors.AsType[*WriteError](err)
	if !ok || failure.Unknown > 0 || fault.Classify(err) != fault.Wait {
		return false
	}
	return errors.Is(err, produce.ErrRecreated) || slices.ContainsFunc(k.deliveries, func(d *delivery) bool { return d.outgrown })
}

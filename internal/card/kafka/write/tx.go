package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// tx is one commit's sending of all its messages, whatever their targets, since those on one
// cluster share a transaction. Without a transaction a message is visible once it is sent.
type tx struct {
	pool       *Pool
	batch      *work.Batch
	plans      []sendPlan
	deliveries []*delivery
	lastWave   int

	carrier *delivery // the transaction that carries the riders
	riders  []*work.Progress

	// These fields describe the wave that is being sent.
	wave       int
	sending    bool
	sendErr    error
	passedOver int // the unit whose refusal has been noted, or -1
	message    header.Message

	messages, storedBefore int64
	refusals               []*produce.RefusedError
	ackErr                 error
}

// Key implements work.Output. It sorts after every path, so that no transaction is open while a commit waits for a file.
func (*Pool) Key() string { return "\xffKafka" }

// TakesBundles implements work.Bundler.
func (*Pool) TakesBundles() {}

// Begin implements work.Output.
func (p *Pool) Begin(ctx context.Context, b *work.Batch) (work.Tx, error) {
	k := &tx{pool: p, batch: b}
	k.count()
	err := k.planDeliveries(ctx)
	if err == nil {
		err = k.beginWave(ctx, 0)
	}
	if err != nil {
		return nil, k.Abort(ctx, err)
	}
	return k, nil
}

func (*tx) Stage() work.Stage { return work.Sent }

// Prepare returns when every message that went out has its outcome, and the riders have joined.
func (k *tx) Prepare(ctx context.Context) error {
	if err := k.sendRest(ctx); err != nil {
		return err
	}
	return k.addRiders(ctx)
}

// Publish commits the transactions, the carrier last.
func (k *tx) Publish(ctx context.Context) error {
	if k.carrier != nil {
		k.deliveries = slices.DeleteFunc(k.deliveries, func(d *delivery) bool { return d == k.carrier })
		k.deliveries = append(k.deliveries, k.carrier)
	}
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
func (k *tx) Abort(ctx context.Context, cause error) error {
	if k.sending {
		_ = k.flushWave(ctx, cause) // it only counts the outcomes
	}
	err := k.finish(ctx, cause)
	for _, p := range k.plans {
		if p.delivery != nil && p.delivery.committed {
			k.batch.Final(p.route)
		}
	}
	if k.ackErr != nil {
		err = fault.Mark(fault.NeedsPerson, fmt.Errorf("%w; %s", err, k.ackErr.Error()))
	}
	if errors.Is(err, fault.ErrInDoubt) {
		err = fault.Hint(fault.New(fault.TargetDown, "%w", err), "a run that reads with -GID can simply be repeated; otherwise look at the topic first")
	}
	err = k.counted(fault.Default(fault.TargetDown, err))
	k.blame(err)
	if len(k.deliveries) > 0 {
		err = conn.Traced(k.deliveries[0].producers.cluster.Trace(), err)
	}
	if k.worthRepeating(err) {
		return work.Repeat(err)
	}
	return err
}

// Settle reports missing lines of -ACKFILE, or adds to a failure what became of the messages.
func (k *tx) Settle(_ bool, outcome error) error { return k.counted(cmp.Or(outcome, k.ackErr)) }

// finish gives the producers back. It returns err, or the fencing that lay behind it.
func (k *tx) finish(ctx context.Context, err error) error {
	for _, d := range k.deliveries {
		fenced := d.finish(ctx)
		switch {
		case fenced != nil && d.inDoubt:
			err = fmt.Errorf("%w; %w", err, fenced)
		case fenced != nil:
			err = fenced
		}
		k.ackErr = cmp.Or(k.ackErr, d.acks.close())
	}
	return err
}

// counted adds to a failure what became of the messages, if there were any.
func (k *tx) counted(err error) error {
	if err == nil || k.messages == 0 {
		return err
	}
	failure := &Error{Stored: k.storedBefore, Err: err}
	for _, d := range k.deliveries {
		stored, unknown := d.outcomes()
		failure.Stored += stored
		failure.Unknown += unknown
	}
	failure.NotStored = k.messages - failure.Stored - failure.Unknown
	return failure
}

// blame refuses the units whose messages cannot be stored as they are.
func (k *tx) blame(err error) {
	failure, ok := errors.AsType[*Error](err)
	if !ok || !fault.IsData(err) {
		return
	}
	for _, refusal := range k.refusals {
		reason := *failure
		reason.Err = refusal
		k.batch.Refuse(unitOf(refusal.Tag), &reason)
	}
}

// worthRepeating reports whether a commit that failed with err should be made again
// at once: its transaction now gets more time, or its producer knows a topic's new id.
func (k *tx) worthRepeating(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Unknown > 0 || fault.Classify(err) != fault.Wait {
		return false
	}
	return errors.Is(err, produce.ErrRecreated) || slices.ContainsFunc(k.deliveries, func(d *delivery) bool { return d.outgrown })
}

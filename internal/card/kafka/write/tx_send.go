package write

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/work"
)

// Below a tag's -ACKFILE bits lie the number of the unit, and then of its record.
const tagUnitShift = 32

func unitOf(tag int64) int { return int(tag >> tagUnitShift & (work.MaxUnits - 1)) }

// Write sends a message if it is of the current wave. The producer's failure
// may concern an earlier message, so it waits for Prepare.
func (k *tx) Write(ctx context.Context, r *work.Record) error {
	if k.sendErr != nil || r.Unit == k.passedOver {
		return nil
	}
	route := r.Route.(*route)
	plan := k.plan(route)
	if plan.delivery.wave != k.wave {
		return nil
	}
	m := &k.message
	r.Message(m)
	if err := route.Complete(m); err != nil {
		return err
	}
	route.aim(m)
	if route.forwards {
		plan.delivery.producer.CompressToFit(m.Topic)
	}
	tag := plan.tagBits | int64(r.Unit)<<tagUnitShift | int64(r.Number)
	err := plan.delivery.send(ctx, m, tag)
	if err == nil {
		return nil
	}
	refusal, refused := errors.AsType[*produce.RefusedError](err)
	mayGoOn := k.batch.Dispensable(r.Unit) || plan.delivery.producers.transactional()
	if refused && refusal.Tag == tag && k.surveying() && mayGoOn {
		k.refusals = append(k.refusals, refusal)
		k.passedOver = r.Unit
		return nil
	}
	k.sendErr = err
	return nil
}

// surveying reports whether sending goes on after a refusal, to find all refused records. The caller can then commit
// the other units without the refused ones.
func (k *tx) surveying() bool { return k.batch.Units() > 1 }

// sendRest ends the first wave, which Write has sent, and sends the others.
func (k *tx) sendRest(ctx context.Context) error {
	err := k.flushWave(ctx, k.sendErr)
	for wave := 1; wave <= k.lastWave && err == nil && len(k.refusals) == 0; wave++ {
		err = k.sendWave(ctx, wave)
		k.endWave(ctx, wave)
	}
	if refusal, ok := errors.AsType[*produce.RefusedError](err); ok {
		k.refusals = append(k.refusals, refusal)
		return err
	}
	if err != nil || len(k.refusals) == 0 {
		return err
	}
	if k.lastWave == 0 {
		k.batch.Surveyed()
	}
	return k.refusals[0]
}

func (k *tx) inWave(wave int) iter.Seq[*delivery] {
	return func(yield func(*delivery) bool) {
		for _, d := range k.deliveries {
			if d.wave == wave && !yield(d) {
				return
			}
		}
	}
}

// beginWave takes a wave's producers, and opens its files of -ACKFILE.
func (k *tx) beginWave(ctx context.Context, wave int) (err error) {
	for i := range k.plans {
		p := &k.plans[i]
		if p.delivery == nil || p.delivery.wave != wave {
			continue
		}
		p.tagBits, err = p.delivery.acks.open(p.route.ackFile)
		if err != nil {
			return err
		}
	}
	for d := range k.inWave(wave) {
		if err := d.begin(ctx, k.batch.Size); err != nil {
			return err
		}
		if k.surveying() {
			d.producer.Survey(k.owner)
		}
	}
	k.wave, k.sending, k.passedOver = wave, true, -1
	return nil
}

func (k *tx) sendWave(ctx context.Context, wave int) error {
	if err := k.beginWave(ctx, wave); err != nil {
		return err
	}
	err := k.batch.Each(k.pool, func(r *work.Record) error { return k.Write(ctx, r) })
	return k.flushWave(ctx, cmp.Or(err, k.sendErr))
}

// flushWave awaits the outcomes of the current wave. It returns err, or else the first failure.
func (k *tx) flushWave(ctx context.Context, err error) error {
	k.sending = false
	for d := range k.inWave(k.wave) {
		if err != nil && d.producers.transactional() {
			d.producer.Cancel(err)
		}
		err = cmp.Or(err, d.producer.Flush(ctx))
		k.refusals = append(k.refusals, d.producer.Refusals()...)
	}
	return err
}

func (k *tx) endWave(ctx context.Context, wave int) {
	for d := range k.inWave(wave) {
		_ = d.finish(ctx) // only a transaction can be fenced
		d.producer = nil
		k.ackErr = cmp.Or(k.ackErr, d.acks.close())
		d.producers.closeIdle()
		d.producers.cluster.CloseIdle()
	}
}

// acknowledge notes messages that are stored whatever becomes of the commit.
func (k *tx) acknowledge(tags []int64) {
	k.batch.Stored(func(yield func(unit, number int) bool) {
		for _, tag := range tags {
			if !yield(unitOf(tag), int(uint32(tag))) {
				return
			}
		}
	})
}

// owner is the produce.Owner of the commit's messages.
func (k *tx) owner(tag int64) (unit int64, dispensable bool) {
	return int64(unitOf(tag)), k.batch.Dispensable(unitOf(tag))
}

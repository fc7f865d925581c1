package work

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/produce"
)

// Below a tag's -ACKFILE bits lie the number of the unit, and then of its record.
const (
	tagUnitShift = 32
	maxUnits     = 1 << (tagAckShift - tagUnitShift)
)

// errPassedOver ends the sending of one unit, whose refusal has been noted.
var errPassedOver = errors.New("the unit is passed over")

// send sends wave after wave. The first has begun already.
func (k *kafkaSink) send(ctx context.Context) error {
	err := k.sendWave(ctx, 0)
	for wave := 1; wave <= k.lastWave && err == nil && len(k.refusals) == 0; wave++ {
		if err = k.beginWave(ctx, wave); err == nil {
			err = k.sendWave(ctx, wave)
		}
		k.endWave(ctx, wave)
	}
	if refusal, ok := errors.AsType[*produce.RefusedError](err); ok {
		k.refusals = append(k.refusals, refusal)
	} else if err == nil && len(k.refusals) > 0 {
		err, k.surveyed = k.refusals[0], k.lastWave == 0
	}
	for _, u := range k.units {
		u.sent.absorb(&u.newlySent)
	}
	return err
}

func (k *kafkaSink) inWave(wave int) iter.Seq[*delivery] {
	return func(yield func(*delivery) bool) {
		for _, d := range k.deliveries {
			if d.wave == wave && !yield(d) {
				return
			}
		}
	}
}

// beginWave takes a wave's producers, and opens its files of -ACKFILE.
func (k *kafkaSink) beginWave(ctx context.Context, wave int) (err error) {
	for i := range k.plans {
		if p := &k.plans[i]; p.delivery != nil && p.delivery.wave == wave {
			if p.tagBits, err = p.delivery.acks.open(p.route.ackFile); err != nil {
				return err
			}
		}
	}
	for d := range k.inWave(wave) {
		if err := d.begin(ctx, k.size); err != nil {
			return err
		}
	}
	return nil
}

// sendWave sends the messages of one wave's deliveries, and awaits their outcomes.
func (k *kafkaSink) sendWave(ctx context.Context, wave int) (err error) {
	// With several units, the caller can commit the others without those that are refused.
	surveying := len(k.units) > 1
	for d := range k.inWave(wave) {
		if surveying {
			d.producer.Survey(k.owner)
		}
	}
	var m header.Message
	var unitBits int64
	send := func(record int, q *queue, body []byte) error {
		if q.route == nil {
			return nil
		}
		plan := k.plan(q.route)
		if plan.delivery.wave != wave {
			return nil
		}
		readMessage(body, &m)
		m.Topic = q.topic
		q.route.aim(&m)
		if q.route.forwards {
			plan.delivery.producer.CompressToFit(m.Topic)
		}
		tag := plan.tagBits | unitBits | int64(record)
		err := plan.delivery.send(ctx, &m, tag)
		if err == nil || !surveying {
			return err
		}
		refusal, refused := errors.AsType[*produce.RefusedError](err)
		_, dispensable := k.owner(tag)
		if refused && refusal.Tag == tag && (dispensable || plan.delivery.producers.transactional()) {
			k.refusals = append(k.refusals, refusal)
			return errPassedOver
		}
		return err
	}
	for i := 0; i < len(k.units) && err == nil; i++ {
		unitBits = int64(i) << tagUnitShift
		err = k.units[i].eachPending(send)
		if errors.Is(err, errPassedOver) {
			err = nil
		}
	}
	for d := range k.inWave(wave) {
		if err != nil && d.producers.transactional() {
			d.producer.Cancel(err)
		}
		err = cmp.Or(err, d.producer.Flush(ctx))
		k.refusals = append(k.refusals, d.producer.Refusals()...)
	}
	return err
}

func (k *kafkaSink) endWave(ctx context.Context, wave int) {
	for d := range k.inWave(wave) {
		_ = d.finish(ctx) // only a transaction can be fenced
		d.producer = nil
		k.ackErr = cmp.Or(k.ackErr, d.acks.close())
		d.producers.closeIdle()
		d.producers.cluster.CloseIdle()
	}
}

// acknowledge notes messages that are stored whatever becomes of the commit.
// It writes to newlySent, since the units' own sets are being read meanwhile.
func (k *kafkaSink) acknowledge(tags []int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, tag := range tags {
		unit, record := k.untag(tag)
		unit.newlySent.add(record)
	}
}

// owner is the produce.Owner of the commit's messages.
func (k *kafkaSink) owner(tag int64) (work int64, dispensable bool) {
	work = tag >> tagUnitShift & (maxUnits - 1)
	return work, k.units[work].Dispensable
}

func (k *kafkaSink) untag(tag int64) (*Unit, int) {
	return k.units[tag>>tagUnitShift&(maxUnits-1)], int(uint32(tag))
}

package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
)

// Below a tag's -ACKFILE bits lie the number of the unit, and then of its record.
const (
	tagUnitShift = 32
	maxUnits     = 1 << (tagAckShift - tagUnitShift)
)

// Commit makes the units' outputs visible, and then stores their inputs' offsets.
//
// On success the units are empty again. On failure they keep all that did not
// become visible: commit some or all of them again, or roll them back. After
// ErrInDoubt only the rollback is safe. ErrAckFile follows a commit that is complete.
func Commit(ctx context.Context, units ...*Unit) error {
	if len(units) > maxUnits {
		return fault.New(fault.Usage, "one commit can gather at most %d units", maxUnits)
	}
	c := &commit{units: units}
	err := c.attempt(ctx)
	for c.mendsItself(err) && ctx.Err() == nil {
		c = &commit{units: units}
		err = c.attempt(ctx)
	}
	if err != nil {
		return err
	}
	for i, r := range c.reads {
		if r.inTransaction {
			continue
		}
		if err := r.claim.save(ctx, r.offsets); err != nil {
			return c.counted(err)
		}
		spareDescriptors(i, r.claim.feed.cluster)
	}
	for _, in := range c.inputs {
		in.settle(true)
	}
	for _, u := range units {
		u.reset()
	}
	return c.counted(c.ackErr)
}

func (c *commit) attempt(ctx context.Context) error {
	err := c.prepare(ctx)
	if err == nil {
		err = c.writeOutputs(ctx)
	}
	return c.finish(ctx, err)
}

// writeOutputs goes from what can still be taken back to what cannot.
func (c *commit) writeOutputs(ctx context.Context) error {
	if err := c.writeFiles(true); err != nil {
		return err
	}
	if err := c.sendMessages(ctx); err != nil {
		return err
	}
	// Before any file shows, so that a member which has lost its partitions is stopped here.
	for _, r := range c.reads {
		if r.inTransaction {
			if err := r.claim.addTo(ctx, c.deliveries[len(c.deliveries)-1].producer, r.offsets); err != nil {
				return err
			}
		}
	}
	if err := c.writeFiles(false); err != nil {
		return err
	}
	for _, s := range c.sinks {
		if err := s.publish(); err != nil {
			return err
		}
		c.markDone(func(d *destination) bool { return d.file == s.File })
	}
	return c.commitTransactions(ctx)
}

func (c *commit) commitTransactions(ctx context.Context) error {
	for _, d := range c.deliveries {
		if !d.lane.transactional() {
			continue
		}
		if err := d.commit(ctx); err != nil {
			return err
		}
		c.markDone(func(dest *destination) bool { return dest.route != nil && c.via(dest.route).delivery == d })
	}
	for _, r := range c.reads {
		if r.inTransaction {
			r.claim.feed.saved(r.offsets)
		}
	}
	return nil
}

// writeFiles writes and syncs either the temporary files or the others.
func (c *commit) writeFiles(hidden bool) error {
	chosen := map[*File]*sink{}
	for _, s := range c.sinks {
		if s.hidden() == hidden {
			chosen[s.File] = s
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	replacements := map[string]*sink{} // the latest for each path
	write := func(_ int, d *destination, body []byte) error {
		if d.file == nil {
			return nil
		}
		s := chosen[d.file]
		if s == nil {
			// What is appended after a replacement belongs in it: the old file is about to go.
			s = replacements[d.file.name]
		} else if hidden {
			replacements[s.name] = s
		}
		if s == nil {
			return nil
		}
		return s.write(body)
	}
	for _, u := range c.units {
		if err := u.eachPending(write); err != nil {
			return err
		}
	}
	for _, s := range c.sinks {
		if s.hidden() != hidden {
			continue
		}
		if err := s.sync(); err != nil {
			return err
		}
	}
	return nil
}

// sendMessages returns when every message that went out has its outcome.
func (c *commit) sendMessages(ctx context.Context) (err error) {
	if len(c.deliveries) == 0 {
		return nil
	}
	err = c.sendWave(ctx, 0)
	for wave := 1; wave <= c.lastWave && err == nil; wave++ {
		if err = c.beginWave(ctx, wave); err == nil {
			err = c.sendWave(ctx, wave)
		}
		c.endWave(ctx, wave)
	}
	if refusal, ok := errors.AsType[*produce.RefusedError](err); ok {
		c.refusals = append(c.refusals, refusal)
	} else if err == nil && len(c.refusals) > 0 {
		err, c.surveyed = c.refusals[0], true
	}
	for _, u := range c.units {
		u.sent.absorb(&u.newlySent)
	}
	return err
}

// sendWave sends the messages of one wave's deliveries, and awaits their outcomes.
func (c *commit) sendWave(ctx context.Context, wave int) (err error) {
	// With several units, the caller can commit the others without those that are refused.
	surveying := len(c.units) > 1
	for d := range c.inWave(wave) {
		if surveying {
			d.producer.Survey()
		}
	}
	var m header.Message
	var unitBits int64
	send := func(record int, d *destination, body []byte) error {
		if d.route == nil {
			return nil
		}
		way := c.via(d.route)
		if way.delivery.wave != wave {
			return nil
		}
		readMessage(body, &m)
		m.Topic = d.topic
		d.route.aim(&m)
		tag := way.tagBits | unitBits | int64(record)
		err := way.delivery.send(ctx, &m, tag)
		if err != nil && surveying && way.delivery.lane.transactional() {
			if refusal, ok := errors.AsType[*produce.RefusedError](err); ok && refusal.Tag == tag {
				c.refusals = append(c.refusals, refusal)
				return nil
			}
		}
		return err
	}
	for i := 0; i < len(c.units) && err == nil; i++ {
		unitBits = int64(i) << tagUnitShift
		err = c.units[i].eachPending(send)
	}
	for d := range c.inWave(wave) {
		if err != nil && d.lane.transactional() {
			d.producer.Cancel(err)
		}
		err = cmp.Or(err, d.producer.Flush(ctx))
		c.refusals = append(c.refusals, d.producer.Refusals()...)
	}
	return err
}

// acknowledge notes messages that are stored whatever becomes of the commit.
// It writes to newlySent, since the units' own sets are being read meanwhile.
func (c *commit) acknowledge(tags []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, tag := range tags {
		unit, record := c.untag(tag)
		unit.newlySent.add(record)
	}
}

func (c *commit) untag(tag int64) (*Unit, int) {
	return c.units[tag>>tagUnitShift&(maxUnits-1)], int(uint32(tag))
}

func (c *commit) markDone(match func(*destination) bool) {
	for _, u := range c.units {
		for i := range u.destinations {
			if d := &u.destinations[i]; match(d) {
				u.done(d)
			}
		}
	}
}

// finish lets go of files and producers, and explains a failure.
func (c *commit) finish(ctx context.Context, err error) error {
	for _, s := range c.sinks {
		s.close()
	}
	for _, d := range c.deliveries {
		if fenced := d.finish(ctx); fenced != nil && d.inDoubt {
			err = fmt.Errorf("%w; %w", err, fenced)
		} else if fenced != nil {
			err = fenced
		}
		c.ackErr = cmp.Or(c.ackErr, d.acks.close())
	}
	if err != nil && c.ackErr != nil {
		err = fault.Mark(fault.NeedsPerson, fmt.Errorf("%w; %s", err, c.ackErr.Error()))
	}
	if errors.Is(err, ErrInDoubt) {
		err = fault.Hint(fault.New(fault.TargetDown, "%w", err), "a run that reads with -GID can simply be repeated; otherwise look at the topic first")
	}
	if err = c.counted(fault.Default(fault.TargetDown, err)); err != nil && len(c.deliveries) > 0 {
		return traced(c.deliveries[0].lane.cluster.Trace(), err)
	}
	return err
}

// counted adds to a failure what became of the messages, if there were any.
func (c *commit) counted(err error) error {
	if err == nil || c.messages == 0 {
		return err
	}
	failure := &WriteError{Stored: c.storedBefore, Err: err}
	for _, d := range c.deliveries {
		stored, unknown := d.outcomes()
		failure.Stored, failure.Unknown = failure.Stored+stored, failure.Unknown+unknown
	}
	failure.NotStored = c.messages - failure.Stored - failure.Unknown
	failure.Refused, failure.Surveyed = map[*Unit]error{}, c.surveyed
	for _, refusal := range slices.Backward(c.refusals) { // a unit's first refusal counts
		if unit, _ := c.untag(refusal.Tag); fault.IsData(err) {
			failure.Refused[unit] = &WriteError{Stored: failure.Stored, NotStored: failure.NotStored, Unknown: failure.Unknown, Err: refusal}
		}
	}
	return failure
}

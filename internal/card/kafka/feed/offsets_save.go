package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

func (c *Claim) storeStarts(ctx context.Context, starts work.Offsets) error {
	if len(starts) == 0 {
		return nil
	}
	if err := c.store(ctx, starts); err != nil || c.revoked.Err() == nil {
		return err
	}
	return fault.ErrRebalanced
}

func (c *Claim) store(ctx context.Context, offsets work.Offsets) (err error) {
	f := c.feed
	f.storing.Lock()
	defer f.storing.Unlock()
	switch {
	case !f.commits:
	case f.options.Store != nil:
		err = c.saveToStore(ctx, offsets)
	default:
		var unanswered bool
		err = c.asOwner(ctx, offsets, func(who group.Identity, entries group.Entries) error {
			silent, err := group.Commit(ctx, f.cluster, who, entries)
			unanswered = unanswered || silent
			return err
		})
		if unanswered && c.assignment != nil {
			c.revoke() // in a new generation the coordinator refuses the late copy
		}
	}
	if err == nil {
		f.saved(offsets)
	}
	return err
}

// asOwner calls send with this member's id and generation. If a rebalance changes the generation meanwhile, it calls
// send again with the new one. If a topic turns out to be deleted, it calls send again without that topic's offsets.
func (c *Claim) asOwner(ctx context.Context, offsets work.Offsets, send func(group.Identity, group.Entries) error) error {
	for left := maps.Clone(offsets); ; {
		err := c.writeOffsets(ctx, c.entries(left), send)
		if !c.NoticeGone(ctx, err) {
			return err
		}
		before := len(left)
		c.DropOutdated(left)
		switch len(left) {
		case before: // the coordinator has not confirmed the claim
			return cmp.Or(ctx.Err(), fault.ErrRebalanced)
		case 0:
			return nil
		}
	}
}

func (c *Claim) writeOffsets(ctx context.Context, entries group.Entries, send func(group.Identity, group.Entries) error) error {
	if c.assignment == nil {
		return send(group.Outsider(c.feed.settings.Group), entries)
	}
	return c.noticeRebalance(c.assignment.Commit(ctx, entries, func(who group.Identity) error { return send(who, entries) }))
}

func (c *Claim) entries(offsets work.Offsets) group.Entries {
	var state card.StatePlace
	if keeper := c.feed.options.Keeper; keeper != nil {
		state = keeper.Place()
	}
	entries := make(group.Entries, len(offsets))
	for p, position := range offsets {
		note := group.Note{FirstCount: c.feed.firstCount(p.Topic), Topic: c.ids[p.Topic], Cluster: c.clusterID, State: state.Name, StateID: state.ID}
		note.Copied = c.copied
		note.Files = c.trailOf(p)
		entries[p] = group.Entry{Position: position, Note: note.String()}
	}
	return entries
}

// addTo makes offsets part of a producer's transaction.
func (c *Claim) addTo(ctx context.Context, producer *produce.Producer, offsets work.Offsets) error {
	c.feed.storing.Lock()
	defer c.feed.storing.Unlock()
	err := c.asOwner(ctx, offsets, func(who group.Identity, entries group.Entries) error { return producer.AddOffsets(ctx, who, entries) })
	if errors.Is(err, fault.ErrRebalanced) {
		return fault.Default(fault.SourceDown, err)
	}
	return err
}

func (c *Claim) noticeRebalance(err error) error {
	if c.assignment == nil || !errors.Is(err, fault.ErrRebalanced) {
		return err
	}
	c.assignment.Abandon()
	return c.feed.member.ExplainFenced(err)
}

// saved notes offsets that have been committed.
func (f *Feed) saved(offsets work.Offsets) {
	if f.commits {
		f.cluster.Trace().Info("committed", "group", f.settings.Group, "offsets", conn.TracedOffsets(offsets))
	}
	for _, r := range f.resumers {
		r.Stored(offsets)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures = 0
	for p, position := range offsets {
		f.progress[p] = position
		f.kept[p] = keptOffset{position, time.Now()}
		delete(f.unsaved, p)
		delete(f.outdated, p)
	}
}

// forgetTakenBack drops the offsets of failed commits (-OCRC) after a rebalance, so that the new claim reads those
// messages again. Another member's Resumer may have removed their rows from the output meanwhile, and reading on after
// them would then lose them.
func (c *Claim) forgetTakenBack() {
	f := c.feed
	if len(f.resumers) > 0 && f.current != nil && f.current.assignment != c.assignment {
		f.mu.Lock()
		defer f.mu.Unlock()
		clear(f.unsaved)
	}
}

// dropForeignUnsaved drops the offsets of failed commits (-OCRC) for partitions that the claim no longer has.
func (c *Claim) dropForeignUnsaved() {
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
	maps.DeleteFunc(c.feed.unsaved, func(p work.Partition, _ work.Position) bool {
		_, ours := c.Starts[p]
		return !ours
	})
}

// save commits offsets outside a transaction, together with those of earlier failed commits (-OCRC).
func (c *Claim) save(ctx context.Context, offsets work.Offsets) error {
	f := c.feed
	if c.incremental() {
		c.dropForeignUnsaved()
	}
	f.mu.Lock()
	all := maps.Clone(f.unsaved)
	f.mu.Unlock()
	maps.Copy(all, offsets)
	c.DropOutdated(all)

	err := c.store(ctx, all)
	if err == nil {
		return nil
	}
	passing := fault.Classify(err) == fault.Wait || errors.Is(err, fault.ErrRebalanced)
	err = conn.Traced(f.cluster.Trace(), fault.Default(fault.SourceDown, fmt.Errorf("cannot commit offsets: %w", err)))
	// A watch waits and tries again after an outage or a rebalance, so these do not count against -OCRC. Any failure of
	// a Store is taken for an outage of its disk or server.
	if ctx.Err() != nil || f.options.Watch && (passing || f.options.Store != nil) {
		return err
	}
	f.mu.Lock()
	f.failures++
	failures := f.failures
	tolerated := f.settings.CommitRetries == commands.Unlimited || failures <= f.settings.CommitRetries
	f.unsaved = work.Offsets{}
	if tolerated {
		f.unsaved = all
	}
	f.mu.Unlock()

	f.report(ctx, all, errtopic.Failure{Watch: f.options.Name, Code: fault.ExitCode(err), Reason: err.Error(), Attempts: int(failures)})
	switch {
	case !tolerated && f.options.Watch:
		return fault.Mark(fault.NeedsPerson, err)
	case !tolerated:
		return err
	}
	f.pool.Log.Warn("going on after a failed commit, as -OCRC allows", "failures", failures, "error", err)
	return nil
}

// report tells -ETP of a failed commit, with a message for each partition.
func (f *Feed) report(ctx context.Context, offsets work.Offsets, failure errtopic.Failure) {
	if f.settings.ErrorTopic == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, reportTime)
	defer cancel()
	var reports []header.Message
	for _, p := range logpos.Sorted(offsets) {
		reports = append(reports, errtopic.CommitReport(p.Topic, p.Index, offsets[p].Offset, time.Now().UnixMilli(), failure))
	}
	topic, err := f.pool.ErrorTopic(f.settings, f.options.Name)
	if err == nil {
		err = topic.Report(ctx, reports)
	}
	if err != nil {
		f.pool.Log.Warn("cannot report a failed commit to -ETP", "error", err)
	}
}

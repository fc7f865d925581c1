package feed

import (
	"context"
	"maps"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// Done returns progress under this claim, for a unit to commit.
func (c *Claim) Done(offsets work.Offsets) work.Input { return &done{claim: c, offsets: offsets} }

// Committer returns what stores offsets under this claim.
func (c *Claim) Committer() work.Committer { return claimCommitter{c} }

type done struct {
	claim   *Claim
	offsets work.Offsets
}

func (d *done) Progress() (work.Committer, work.Offsets) {
	offsets := maps.Clone(d.offsets)
	d.claim.DropOutdated(offsets)
	return claimCommitter{d.claim}, offsets
}

// Settle does nothing, because a watch rewinds by releasing its claim.
func (*done) Settle(bool) {}

// claimCommitter stores offsets under the claim that they were read under.
type claimCommitter struct{ *Claim }

func (c claimCommitter) Check(p *work.Progress) error {
	if c.lost.Err() != nil && c.feed.grouped && p.Writes {
		return fault.New(fault.SourceDown, "group %s: %w", c.feed.settings.Group, fault.ErrRebalanced)
	}
	c.describe(p)
	c.moveBookmarks(p.Offsets)
	return nil
}

// Begin also asks the coordinator about two cases that the offset commit would report too late, or not at all.
func (c claimCommitter) Begin(ctx context.Context, p *work.Progress) error {
	var err error
	switch f := c.feed; {
	case p.Carried && !f.grouped:
		// Members may have joined since the claim, and a transaction would overwrite their offsets.
		err = group.CheckNoMembers(ctx, f.cluster, f.settings.Group)
	case !p.Carried && p.Writes:
		// A static member (KIP-345) is replaced without a rebalance, so its successor is already doing this work.
		err = c.noticeRebalance(f.CheckFenced(ctx))
	}
	return fault.Default(fault.SourceDown, err)
}

// Cluster implements write.Rider.
func (c claimCommitter) Cluster(*work.Progress) *cluster.Cluster {
	if !c.feed.commits || c.feed.options.Store != nil {
		return nil
	}
	return c.feed.cluster
}

// Admit implements write.Rider.
func (c claimCommitter) Admit(transactionalID string) error {
	if c.feed.settings.Commit != commands.CommitAuto {
		return nil
	}
	return fault.Hint(fault.New(fault.Usage, "-OCS auto cannot be used with -TID %s", transactionalID), "use -OCS manual, so that offsets commit in the transaction")
}

// Ride implements write.Rider. The offsets go with the member's generation, so that the coordinator refuses a former owner's (KIP-447).
func (c claimCommitter) Ride(ctx context.Context, producer *produce.Producer, p *work.Progress) error {
	return c.addTo(ctx, producer, p.Offsets)
}

func (c claimCommitter) Commit(ctx context.Context, p *work.Progress) (stored bool, err error) {
	if p.Carried {
		c.feed.saved(p.Offsets)
		return true, nil
	}
	defer write.SpareDescriptors(p.Index, c.feed.cluster)
	err = c.save(ctx, p.Offsets)
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
	return err == nil && len(c.feed.unsaved) == 0, err
}

// CheckFenced returns an error if another process has joined with the feed's group.instance.id.
func (f *Feed) CheckFenced(ctx context.Context) error {
	if !f.grouped {
		return nil
	}
	return fault.Default(fault.SourceDown, f.member.CheckFenced(ctx))
}

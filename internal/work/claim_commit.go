package work

import (
	"context"
	"maps"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
)

// Done returns progress under this claim, for a unit to commit.
func (c *Claim) Done(offsets Offsets) Input { return &done{claim: c, offsets: offsets} }

type done struct {
	claim   *Claim
	offsets Offsets
}

func (d *done) Progress() (Committer, Offsets) {
	offsets := maps.Clone(d.offsets)
	d.claim.dropOutdated(offsets)
	return claimCommitter{d.claim}, offsets
}

// Settle has nothing to do: a watch rewinds by releasing its claim.
func (*done) Settle(bool) {}

// claimCommitter stores offsets under the claim that they were read under.
type claimCommitter struct{ *Claim }

func (c claimCommitter) Check(p *Progress) error {
	if c.lost.Err() != nil && c.feed.grouped && p.Writes {
		return fault.New(fault.SourceDown, "group %s: %w", c.feed.settings.Group, ErrRebalanced)
	}
	c.describe(p)
	return nil
}

// Begin also asks the coordinator what the commit of the offsets would tell too late, or not at all.
func (c claimCommitter) Begin(ctx context.Context, p *Progress) error {
	err := c.join(ctx, p)
	switch f := c.feed; {
	case err != nil:
		return err
	case p.InTransaction() && !f.grouped:
		// Members may have joined since the claim, and a transaction would overwrite their offsets.
		err = group.CheckNoMembers(ctx, f.cluster, f.settings.Group)
	case !p.InTransaction() && p.Writes:
		// A static member (KIP-345) is replaced without a rebalance, so its successor is already doing this work.
		err = c.noticeRebalance(f.CheckFenced(ctx))
	}
	return fault.Default(fault.SourceDown, err)
}

// join has a transaction on the group's cluster carry the offsets. They go with
// the member's generation, so that the coordinator refuses a former owner's (KIP-447).
func (c claimCommitter) join(ctx context.Context, p *Progress) error {
	f := c.feed
	if !f.commits || f.options.Store != nil {
		return nil
	}
	id, err := p.Join(ctx, f.cluster, func(ctx context.Context, producer *produce.Producer) error {
		return c.addTo(ctx, producer, p.Offsets)
	})
	if id != "" && f.settings.Commit == commands.CommitAuto {
		return fault.Hint(fault.New(fault.Usage, "-OCS auto cannot be used with -TID %s", id), "use -OCS manual, so that offsets commit in the transaction")
	}
	return err
}

func (c claimCommitter) Commit(ctx context.Context, p *Progress) (stored bool, err error) {
	if p.InTransaction() {
		c.feed.saved(p.Offsets)
		return true, nil
	}
	defer spareDescriptors(p.index, c.feed.cluster)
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

package work

import (
	"context"

	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
)

// checkStanding asks the coordinator, before anything is written, what the commit
// of the offsets would tell too late or not at all.
func (c *commit) checkStanding(ctx context.Context) error {
	for _, r := range c.reads {
		var err error
		switch feed := r.claim.feed; {
		case r.inTransaction && !feed.grouped:
			// Members may have joined since the claim, and a transaction would overwrite their offsets.
			err = group.CheckNoMembers(ctx, feed.cluster, feed.settings.Group)
		case !r.inTransaction && c.size > 0:
			// A static member is replaced without a rebalance, so its successor is already doing this work.
			err = r.claim.noticeRebalance(feed.CheckFenced(ctx))
		}
		if err != nil {
			return fault.Default(fault.SourceDown, err)
		}
	}
	return nil
}

// CheckFenced returns an error if another process has joined with the feed's group.instance.id.
func (f *Feed) CheckFenced(ctx context.Context) error {
	if !f.grouped {
		return nil
	}
	return fault.Default(fault.SourceDown, f.member.CheckFenced(ctx))
}

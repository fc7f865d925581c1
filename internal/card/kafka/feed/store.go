package feed

import (
	"context"
	"fmt"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// TopicIDs holds, for each partition, the id of the topic that its offset belongs to.
type TopicIDs = map[work.Partition]cluster.TopicID

// StoredPosition returns a position as a store keeps it.
func StoredPosition(position work.Position, id cluster.TopicID, files string) logpos.StoredPosition {
	stored := logpos.StoredPosition{Offset: position.Offset, Epoch: position.Epoch, Files: files}
	if id.Known() {
		stored.TopicID = id.String()
	}
	return stored
}

// SplitTopicIDs takes what a store keeps apart again. It fails on an id that is malformed.
func SplitTopicIDs(joined logpos.StoredOffsets) (work.Offsets, TopicIDs, error) {
	offsets, ids := work.Offsets{}, TopicIDs{}
	for p, stored := range joined {
		offsets[p] = work.Position{Offset: stored.Offset, Epoch: stored.Epoch}
		if stored.TopicID == "" {
			continue
		}
		id, err := cluster.ParseTopicID(stored.TopicID)
		if err != nil {
			err = fault.Hint(fmt.Errorf("the position of %s: %w", p, err), "keep TopicID as it was given, or leave it empty")
			return nil, nil, fault.Mark(fault.NeedsPerson, err)
		}
		ids[p] = id
	}
	return offsets, ids, nil
}

func (f *Feed) readStore(ctx context.Context, partitions []work.Partition) (work.Offsets, TopicIDs, error) {
	stored, err := f.options.Store.Load(ctx, partitions)
	if err != nil {
		return nil, nil, err
	}
	return SplitTopicIDs(stored)
}

func (c *Claim) saveToStore(ctx context.Context, offsets work.Offsets) error {
	ids := make(TopicIDs, len(offsets))
	for p := range offsets {
		ids[p] = c.ids[p.Topic]
	}
	stored := logpos.StoredOffsets{}
	for p, position := range offsets {
		stored[p] = StoredPosition(position, ids[p], c.trailOf(p))
	}
	return c.feed.options.Store.Save(ctx, stored)
}

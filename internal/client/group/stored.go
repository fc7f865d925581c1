package group

import (
	"context"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/logpos"
)

// Stored returns where a group will read on. An offset that counts in a deleted
// topic is given as 0, since a reader starts the successor from its beginning.
func Stored(ctx context.Context, c *cluster.Cluster, group string, partitions []cluster.Partition) (cluster.Offsets, error) {
	offsets, notes, err := StoredWithNotes(ctx, c, group, partitions)
	if err != nil {
		return nil, err
	}
	ids, err := c.TopicIDs(ctx, logpos.Sorted(offsets))
	for p := range offsets {
		if notes[p].Topic.Differs(ids[p.Topic]) {
			offsets[p] = cluster.Position{Epoch: logpos.NoEpoch}
		}
	}
	return offsets, err
}

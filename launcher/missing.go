package launcher

import (
	"context"
	"time"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/work"
)

// missingTime is the longest that looking for missing topics delays work on the others.
const missingTime = 2 * time.Second

// missing names a topic or a partition of -TP that the claim cannot have, as it
// does not exist. The watch waits for it, which is wrong if the name is mistyped.
func (p *parts) missing(ctx context.Context, claim *work.Claim) error {
	ctx, cancel := context.WithTimeout(ctx, missingTime)
	defer cancel()
	input := p.config.Input
	brokers, err := p.pool.Cluster(input.Connection)
	if err != nil {
		return nil
	}
	for _, wanted := range input.Topics {
		if _, claimed := claim.Starts[cluster.Partition{Topic: wanted.Name, Index: max(wanted.Partition, 0)}]; claimed {
			continue
		}
		topics, err := brokers.Lookup(ctx, []string{wanted.Name}, false)
		switch topic := topics[wanted.Name]; {
		case err != nil:
			return nil // an outage shows by itself
		case topic.Missing():
			return brokers.MissingTopic(ctx, wanted.Name)
		case topic.Err == nil && int(wanted.Partition) >= len(topic.Partitions):
			return cluster.MissingPartition(cluster.Partition{Topic: wanted.Name, Index: wanted.Partition}, len(topic.Partitions))
		}
	}
	return nil
}

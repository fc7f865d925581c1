package launcher

import (
	"context"
	"fmt"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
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
		case lacks(topic, wanted):
			return noPartition(topic, wanted)
		}
	}
	return nil
}

// checkPartition makes an outage of an output whose -TP names a partition that
// is not there. A commit would take it for each message's fault, and set them all aside.
func (p *parts) checkPartition(ctx context.Context, output *commands.Producer) error {
	if len(output.Topics) == 0 || output.Topics[0].Partition <= 0 {
		return nil
	}
	wanted := output.Topics[0]
	brokers, err := p.pool.Cluster(output.Connection)
	if err != nil {
		return err
	}
	topics, err := brokers.Lookup(ctx, []string{wanted.Name}, false)
	switch topic := topics[wanted.Name]; {
	case err != nil:
	case topic.Missing(): // one that the broker made unasked might have too few
		err = brokers.MissingTopic(ctx, wanted.Name)
	case lacks(topic, wanted):
		err = noPartition(topic, wanted)
	}
	return fault.Default(fault.TargetDown, err)
}

func lacks(topic cluster.Topic, wanted commands.Topic) bool {
	return topic.Err == nil && int(wanted.Partition) >= len(topic.Partitions)
}

func noPartition(topic cluster.Topic, wanted commands.Topic) error {
	return fault.Hint(fmt.Errorf("topic %s has no partition %d", wanted.Name, wanted.Partition), "its partitions are 0 to %d", len(topic.Partitions)-1)
}

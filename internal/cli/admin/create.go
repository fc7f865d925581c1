package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/config/wildcard"
	"kafka-adapter/internal/fault"
)

// brokersDefault as a number of partitions or replicas leaves it to the broker.
const brokersDefault = -1

// NewTopics says how topics are to be created. A nil number is left to the broker.
type NewTopics struct {
	Partitions *int32
	Replicas   *int16
	Config     map[string]string
	// IfMissing lets a topic that exists stand as it is.
	IfMissing bool
}

// Create makes the topics of -TP one by one, and reports each.
func (n NewTopics) Create(ctx context.Context, c *cluster.Cluster, topics []commands.Topic, report func(name string, created bool) error) error {
	if err := n.check(topics); err != nil {
		return err
	}
	for _, name := range topicNames(topics) {
		err := n.create(ctx, c, name)
		exists := wire.Is(err, kafka.TopicAlreadyExists)
		switch {
		case exists && !n.IfMissing:
			err = fault.Hint(fmt.Errorf("topic %s already exists", name), "add --if-missing if that is all right")
		case exists || err == nil:
			err = report(name, !exists)
		}
		if err != nil {
			return fault.Default(fault.TargetDown, err)
		}
	}
	return nil
}

func (n NewTopics) check(topics []commands.Topic) error {
	for _, topic := range topics {
		if wildcard.In(topic.Name) {
			return fault.Refuse("a new topic needs a name, and "+topic.Name+" is a pattern", "name each topic")
		}
		if topic.Partition != commands.Unnamed {
			return fault.Hint(fault.New(fault.Usage, "a new topic needs a bare name, without a partition"),
				"write -TP %s, and give their number with --partitions", topic.Name)
		}
	}
	return cmp.Or(checkCount("--partitions", n.Partitions), checkCount("--replicas", n.Replicas))
}

func checkCount[N int16 | int32](option string, count *N) error {
	if count == nil || *count > 0 {
		return nil
	}
	return fault.Hint(fault.New(fault.Usage, "%s cannot be %d", option, *count), "give 1 or more, or leave it out for the broker's default")
}

func orDefault[N int16 | int32](count *N) int {
	if count == nil {
		return brokersDefault
	}
	return int(*count)
}

func (n NewTopics) create(ctx context.Context, c *cluster.Cluster, name string) error {
	topic := kafka.TopicConfig{Topic: name, NumPartitions: orDefault(n.Partitions), ReplicationFactor: orDefault(n.Replicas)}
	for _, key := range slices.Sorted(maps.Keys(n.Config)) {
		topic.ConfigEntries = append(topic.ConfigEntries, kafka.ConfigEntry{ConfigName: key, ConfigValue: n.Config[key]})
	}
	if _, err := c.ID(ctx); err != nil { // it explains an unreachable cluster better than the request would
		return err
	}
	reply, err := c.Admin().CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{topic}})
	if err == nil {
		err = reply.Errors[name]
	}
	if err != nil {
		err = fmt.Errorf("cannot create topic %s: %w", name, err)
	}
	switch {
	case wire.Is(err, kafka.TopicAuthorizationFailed, kafka.ClusterAuthorizationFailed):
		return fault.Hint(err, "ask the cluster's owners to grant this user Create on the topic")
	case wire.Is(err, kafka.InvalidPartitionNumber, kafka.InvalidReplicationFactor, kafka.InvalidConfiguration, kafka.InvalidTopic):
		return fault.Default(fault.Usage, err)
	case err != nil:
		return err
	}
	// Brokers learn of a topic a little after it is made, and the next command of a script would miss it.
	return c.Retry(ctx, func(ctx context.Context) error {
		topics, err := c.Lookup(ctx, []string{name}, false)
		if err != nil || wire.Is(topics[name].Err, kafka.TopicAuthorizationFailed) {
			return err
		}
		return topics[name].Err
	})
}

// Package admin lists and creates topics, and shows and moves a group's offsets.
package admin

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/console"
	"kafka-adapter/internal/fault"
)

// Partition is one row of a listing of topics. A partition without a leader
// has no offsets to show.
type Partition struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Leader    *int32  `json:"leader"`
	Replicas  []int32 `json:"replicas"`
	InSync    []int32 `json:"in_sync"`
	Earliest  *int64  `json:"earliest"`
	End       *int64  `json:"end"`
}

func (p Partition) name() cluster.Partition {
	return cluster.Partition{Topic: p.Topic, Index: p.Partition}
}

// Partitions describes what -TP names; without -TP, every topic but Kafka's own.
func Partitions(ctx context.Context, c *cluster.Cluster, s *commands.Consumer) ([]Partition, error) {
	rows, err := selectPartitions(ctx, c, s.Topics)
	if err == nil {
		err = addEnds(ctx, c, rows, !s.ReadUncommitted)
	}
	return rows, fault.Default(fault.SourceDown, err)
}

func selectPartitions(ctx context.Context, c *cluster.Cluster, wanted []commands.Topic) ([]Partition, error) {
	topics, err := c.Topics(ctx, topicNames(wanted)...)
	if err != nil {
		return nil, err
	}
	rows := []Partition{}
	for _, topic := range topics {
		if len(wanted) == 0 && topic.Internal {
			continue
		}
		if err := checkTopic(ctx, c, topic, wanted); err != nil {
			return nil, err
		}
		for index, info := range topic.Partitions {
			row := Partition{Topic: topic.Name, Partition: int32(index), Replicas: info.Replicas, InSync: info.InSync}
			if info.Leader != cluster.NoLeader {
				row.Leader = new(info.Leader)
			}
			if len(wanted) == 0 || slices.ContainsFunc(wanted, row.namedBy) {
				rows = append(rows, row)
			}
		}
	}
	return rows, nil
}

func (p Partition) namedBy(item commands.Topic) bool {
	return item.Name == p.Topic && (item.Partition < 0 || item.Partition == p.Partition)
}

func topicNames(items []commands.Topic) (names []string) {
	for _, item := range items {
		names = append(names, item.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func checkTopic(ctx context.Context, c *cluster.Cluster, topic cluster.Topic, wanted []commands.Topic) error {
	if topic.Missing() {
		return c.MissingTopic(ctx, topic.Name)
	} else if topic.Err != nil {
		return topic.Err
	}
	for _, item := range wanted {
		if item.Name == topic.Name && int(item.Partition) >= len(topic.Partitions) {
			return fmt.Errorf("topic %s has no partition %d: it has %s, numbered from 0",
				topic.Name, item.Partition, console.Count(len(topic.Partitions), "partition"))
		}
	}
	return nil
}

func addEnds(ctx context.Context, c *cluster.Cluster, rows []Partition, committed bool) error {
	var led []cluster.Partition
	for _, row := range rows {
		if row.Leader != nil {
			led = append(led, row.name())
		}
	}
	earliest, err := c.ListOffsets(ctx, led, cluster.Earliest, committed)
	if err != nil {
		return err
	}
	ends, err := c.ListOffsets(ctx, led, cluster.Latest, committed)
	for i, row := range rows {
		rows[i].Earliest, rows[i].End = offsetOf(earliest, row), offsetOf(ends, row)
	}
	return err
}

func offsetOf(offsets cluster.Offsets, p Partition) *int64 {
	if position, ok := offsets[p.name()]; ok {
		return &position.Offset
	}
	return nil
}

// NewTopics says how topics are to be created. A number of -1 is left to the broker.
type NewTopics struct {
	Partitions int32
	Replicas   int16
	Config     map[string]string
	// IfMissing lets a topic that exists stand as it is.
	IfMissing bool
}

// Create makes the topics of -TP one by one, and reports each.
func (n NewTopics) Create(ctx context.Context, c *cluster.Cluster, topics []commands.Topic, report func(name string, created bool) error) error {
	for _, topic := range topics {
		if topic.Partition != commands.Unnamed {
			return fault.Hint(fault.New(fault.Usage, "a new topic needs a bare name, without a partition"),
				"write -TP %s, and give their number with --partitions", topic.Name)
		}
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

func (n NewTopics) create(ctx context.Context, c *cluster.Cluster, name string) error {
	topic := kafka.TopicConfig{Topic: name, NumPartitions: int(n.Partitions), ReplicationFactor: int(n.Replicas)}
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

// Package admin lists and creates topics, and shows and moves a group's offsets.
package admin

import (
	"context"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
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
			return cluster.MissingPartition(cluster.Partition{Topic: topic.Name, Index: item.Partition}, len(topic.Partitions))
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

package admin

import (
	"context"
	"maps"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
)

// GroupOffset is how far a group has come in one partition.
type GroupOffset struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Earliest  *int64 `json:"earliest"`
	End       *int64 `json:"end"`
	// Stored is the next offset that the group will read, if it has stored one.
	Stored *int64 `json:"stored"`
	// Lag counts offsets, and so transaction markers and compacted messages too.
	Lag *int64 `json:"lag"`
}

func (o GroupOffset) name() cluster.Partition {
	return cluster.Partition{Topic: o.Topic, Index: o.Partition}
}

// GroupOffsets returns the group's offsets in the partitions of -TP; without
// -TP, in every topic that it has stored an offset for.
func GroupOffsets(ctx context.Context, c *cluster.Cluster, s *commands.Consumer) (rows []GroupOffset, err error) {
	defer func() { err = fault.Default(fault.SourceDown, err) }()
	if s.Group == "" {
		return nil, fault.Refuse("offsets belong to a group", "name it with -GID")
	}
	// Stored offsets come before the ends, so that none is seen past its end.
	stored, err := group.Stored(ctx, c, s.Group, nil)
	if err != nil {
		return nil, err
	}
	selection := *s
	if len(s.Topics) == 0 {
		if len(stored) == 0 {
			return []GroupOffset{}, nil
		}
		selection.Topics = topicsOf(stored)
	}
	partitions, err := Partitions(ctx, c, &selection)
	for _, p := range partitions {
		row := GroupOffset{Topic: p.Topic, Partition: p.Partition, Earliest: p.Earliest, End: p.End, Stored: offsetOf(stored, p)}
		if row.Stored != nil && row.End != nil {
			row.Lag = new(max(*row.End-max(*row.Stored, *row.Earliest), 0))
		}
		rows = append(rows, row)
	}
	return rows, err
}

func topicsOf(offsets cluster.Offsets) (topics []commands.Topic) {
	for _, name := range logpos.TopicNames(slices.Collect(maps.Keys(offsets))) {
		topics = append(topics, commands.Topic{Name: name, Partition: commands.Unnamed, Offset: commands.Unnamed})
	}
	return topics
}

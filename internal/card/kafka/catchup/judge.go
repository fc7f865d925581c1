package catchup

import (
	"context"
	"time"

	"kafka-adapter/internal/client/cluster"
)

// Judge decides when a watch switches its producers to a drained topic.
type Judge struct {
	Set *Set
	// Lag is the age of unprocessed messages above which a switch is wanted.
	Lag time.Duration
	// Checks is how many times in a row the backlog must shrink first. A watch
	// that is not gaining would only fall behind in the next topic too.
	Checks int
	// Committed says that the watch reads with read_committed.
	Committed bool
	// Stored returns the whole group's offsets.
	Stored func(context.Context, []cluster.Partition) (cluster.Offsets, error)

	// Gaining is how many times in a row the backlog has shrunk.
	Gaining int
	backlog int64
}

// Check looks at the backlog once, and returns the topic to switch to, or "".
func (j *Judge) Check(ctx context.Context) (string, error) {
	stored, backlogs, err := j.measure(ctx)
	var total int64
	for _, backlog := range backlogs {
		total += backlog
	}
	j.Gaining++
	if err != nil || total >= j.backlog {
		j.Gaining = 0
	}
	j.backlog = total
	if j.Gaining < j.Checks {
		return "", err
	}
	active := j.Set.Active()
	if late, err := j.isLate(ctx, active, stored); err != nil || !late {
		return "", err
	}
	for _, topic := range j.Set.topics {
		if backlog, exists := backlogs[topic]; exists && backlog == 0 && topic != active {
			return topic, nil
		}
	}
	return "", nil
}

// measure returns the group's offsets, and the backlog of each topic that exists.
func (j *Judge) measure(ctx context.Context) (cluster.Offsets, map[string]int64, error) {
	c := j.Set.cluster
	topics, err := c.Topics(ctx, j.Set.topics...)
	if err != nil {
		return nil, nil, err
	}
	partitions := []cluster.Partition{}
	for _, topic := range topics {
		for index := range topic.Partitions {
			partitions = append(partitions, cluster.Partition{Topic: topic.Name, Index: int32(index)})
		}
	}
	stored, err := j.Stored(ctx, partitions)
	if err != nil {
		return nil, nil, err
	}
	ends, err := c.ListOffsets(ctx, partitions, cluster.Latest, j.Committed)
	if err != nil {
		return nil, nil, err
	}
	backlogs := map[string]int64{}
	for p, end := range ends {
		backlogs[p.Topic] += max(end.Offset-stored[p].Offset, 0)
	}
	return stored, backlogs, nil
}

// isLate reports whether a topic holds an unprocessed message older than Lag.
// The broker's time index tells that for other members' partitions too.
func (j *Judge) isLate(ctx context.Context, topic string, stored cluster.Offsets) (bool, error) {
	var partitions []cluster.Partition
	for p := range stored {
		if p.Topic == topic {
			partitions = append(partitions, p)
		}
	}
	recent, err := j.Set.cluster.ListOffsets(ctx, partitions, time.Now().Add(-j.Lag).UnixMilli(), j.Committed)
	for p, first := range recent {
		if err == nil && stored[p].Offset < first.Offset {
			return true, nil
		}
	}
	return false, err
}

package cluster

import (
	"context"
	"maps"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
)

// Times for ListOffsets that stand for the two ends of a log.
const (
	Latest   = -1
	Earliest = -2
)

// leaderRequest makes the request for one leader's partitions, which come with
// their leader epochs (KIP-320). The request adds what it learns to found.
type leaderRequest func(epochs map[Partition]int32, found Offsets) wire.Request

// ListOffsets returns each partition's first offset at or after a time in
// milliseconds, or its end if it has none so late. With committed, the end is
// the last stable offset, which lies before any open transaction.
func (c *Cluster) ListOffsets(ctx context.Context, partitions []Partition, at int64, committed bool) (Offsets, error) {
	// The ends come first: a message written between the two requests must not be stepped over.
	ends, err := c.listOffsets(ctx, partitions, min(at, Latest), committed)
	if err != nil || at < 0 {
		return ends, err
	}
	timed, err := c.listOffsets(ctx, partitions, at, committed)
	for p, position := range timed {
		if position.Offset >= 0 {
			ends[p] = position
		}
	}
	return ends, err
}

func (c *Cluster) listOffsets(ctx context.Context, partitions []Partition, at int64, committed bool) (Offsets, error) {
	return c.askLeaders(ctx, partitions, func(epochs map[Partition]int32, found Offsets) wire.Request {
		request := kmsg.NewPtrListOffsetsRequest()
		if committed {
			request.IsolationLevel = 1
		}
		for name, indexes := range logpos.ByTopic(logpos.Sorted(epochs)) {
			topic := kmsg.ListOffsetsRequestTopic{Topic: name}
			for _, index := range indexes {
				topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsRequestTopicPartition{
					Partition: index, CurrentLeaderEpoch: epochs[Partition{Topic: name, Index: index}], Timestamp: at,
				})
			}
			request.Topics = append(request.Topics, topic)
		}
		return wire.Doing(request, 0, func(reply *kmsg.ListOffsetsResponse) (err error) {
			for _, topic := range reply.Topics {
				for _, listed := range topic.Partitions {
					p := Partition{Topic: topic.Topic, Index: listed.Partition}
					if listed.ErrorCode == 0 {
						found[p] = Position{Offset: listed.Offset, Epoch: logpos.NoEpoch}
					}
					err = Worse(err, PartitionError(p, listed.ErrorCode))
				}
			}
			return err
		})
	})
}

// Truncated returns, for each position that lies in a part of the log which a
// change of leader has discarded, the place where the old and new logs diverge (KIP-320).
func (c *Cluster) Truncated(ctx context.Context, positions Offsets) (Offsets, error) {
	dated := slices.DeleteFunc(logpos.Sorted(positions), func(p Partition) bool { return positions[p].Epoch == logpos.NoEpoch })
	ends, err := c.askLeaders(ctx, dated, func(epochs map[Partition]int32, found Offsets) wire.Request {
		request := kmsg.NewPtrOffsetForLeaderEpochRequest()
		request.ReplicaID = -1
		for name, indexes := range logpos.ByTopic(logpos.Sorted(epochs)) {
			topic := kmsg.OffsetForLeaderEpochRequestTopic{Topic: name}
			for _, index := range indexes {
				p := Partition{Topic: name, Index: index}
				topic.Partitions = append(topic.Partitions, kmsg.OffsetForLeaderEpochRequestTopicPartition{
					Partition: index, CurrentLeaderEpoch: epochs[p], LeaderEpoch: positions[p].Epoch,
				})
			}
			request.Topics = append(request.Topics, topic)
		}
		ask := wire.Doing(request, 0, func(reply *kmsg.OffsetForLeaderEpochResponse) (err error) {
			for _, topic := range reply.Topics {
				for _, end := range topic.Partitions {
					p := Partition{Topic: topic.Topic, Index: end.Partition}
					if end.ErrorCode == 0 {
						found[p] = Position{Offset: end.EndOffset, Epoch: end.LeaderEpoch}
					}
					err = Worse(err, PartitionError(p, end.ErrorCode))
				}
			}
			return err
		})
		return func(ctx context.Context, conn *wire.Conn) error {
			if conn.Serves(kmsg.OffsetForLeaderEpoch) {
				return ask(ctx, conn)
			}
			for p := range epochs { // the position is taken on trust, as Java takes it
				found[p] = Position{Offset: -1, Epoch: logpos.NoEpoch}
			}
			return nil
		}
	})
	maps.DeleteFunc(ends, func(p Partition, end Position) bool {
		// An epoch that has not ended cannot have been cut: the position is simply past the end.
		return end.Offset < 0 || end.Offset >= positions[p].Offset || c.cachedEpoch(p) <= positions[p].Epoch
	})
	return ends, err
}

func (c *Cluster) cachedEpoch(p Partition) int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if partitions := c.topics[p.Topic].Partitions; p.Index >= 0 && int(p.Index) < len(partitions) {
		return partitions[p.Index].Epoch
	}
	return 1<<31 - 1
}

// askLeaders keeps asking until every partition has an answer, or one is gone.
func (c *Cluster) askLeaders(ctx context.Context, partitions []Partition, ask leaderRequest) (Offsets, error) {
	found := Offsets{}
	open := slices.Clone(partitions)
	absence := c.NewAbsence()
	err := c.Retry(ctx, func(ctx context.Context) error {
		err := c.askLeadersOnce(ctx, open, ask, found)
		open = slices.DeleteFunc(open, func(p Partition) bool { _, ok := found[p]; return ok })
		if len(open) == 0 {
			return nil
		}
		c.Forget(logpos.TopicNames(open)...)
		return absence.Check(ctx, open, Worse(err, PartitionError(open[0], int16(kafka.LeaderNotAvailable))))
	})
	return found, err
}

func (c *Cluster) askLeadersOnce(ctx context.Context, partitions []Partition, ask leaderRequest, found Offsets) error {
	topics, failure := c.Lookup(ctx, logpos.TopicNames(partitions), false)
	if failure != nil {
		return failure
	}
	led := map[int32]map[Partition]int32{}
	for _, p := range partitions {
		info, err := topics[p.Topic].Leader(p.Index)
		if err != nil {
			failure = Worse(failure, err)
			continue
		}
		if led[info.Leader] == nil {
			led[info.Leader] = map[Partition]int32{}
		}
		led[info.Leader][p] = info.Epoch
	}
	for leader, epochs := range led {
		// These requests are quick, so a leader that is silent for long is better looked up again.
		ctx, cancel := context.WithTimeout(ctx, c.config.ConnectTimeout+hedgeWindow)
		conn, err := c.BorrowBroker(ctx, leader)
		if err == nil {
			err = c.use(ctx, conn, ask(epochs, found))
		}
		cancel()
		failure = Worse(failure, err)
	}
	return failure
}

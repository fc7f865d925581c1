package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Reading says which records Read returns.
type Reading struct {
	// Uncommitted includes the records of aborted and open transactions.
	Uncommitted bool
	// From is the first offset to read in each partition. The default is the earliest.
	From map[int32]int64
}

// ReadAll returns a topic's committed records, ordered by partition and then by offset.
func (b *Broker) ReadAll(t testing.TB, topic string) []*kgo.Record {
	t.Helper()
	return b.Read(t, topic, Reading{})
}

// Read returns a topic's records up to its present end, ordered by partition and then by offset.
func (b *Broker) Read(t testing.TB, topic string, r Reading) (records []*kgo.Record) {
	t.Helper()
	b.retrySettled(t, "the records of "+topic, func(ctx context.Context, client *kgo.Client) (err error) {
		records, err = r.topic(ctx, client, topic)
		return err
	})
	return records
}

// Ends returns the offset that the next record in each partition will get.
func (b *Broker) Ends(t testing.TB, topic string) (ends map[int32]int64) {
	t.Helper()
	b.retrySettled(t, "the ends of "+topic, func(ctx context.Context, client *kgo.Client) (err error) {
		ends, err = listEnds(ctx, client, topic, false)
		return err
	})
	return ends
}

func listEnds(ctx context.Context, client *kgo.Client, topic string, stable bool) (map[int32]int64, error) {
	list := kadm.NewClient(client).ListEndOffsets
	if stable {
		list = kadm.NewClient(client).ListCommittedOffsets
	}
	listed, err := list(ctx, topic)
	if err := errors.Join(err, listed.Error()); err != nil {
		return nil, err
	}
	ends := map[int32]int64{}
	for partition, end := range listed[topic] {
		ends[partition] = end.Offset
	}
	return ends, nil
}

func describeTopic(ctx context.Context, client *kgo.Client, topic string) (kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	reply, err := request.RequestWith(ctx, client)
	if err != nil {
		return kmsg.MetadataResponseTopic{}, err
	}
	described := reply.Topics[0]
	slices.SortFunc(described.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int {
		return int(a.Partition - b.Partition)
	})
	return described, kerr.ErrorForCode(described.ErrorCode)
}

func (r Reading) topic(ctx context.Context, client *kgo.Client, topic string) (all []*kgo.Record, err error) {
	described, err := describeTopic(ctx, client, topic)
	if err != nil {
		return nil, err
	}
	starts, err := kadm.NewClient(client).ListStartOffsets(ctx, topic)
	if err := errors.Join(err, starts.Error()); err != nil {
		return nil, err
	}
	ends, err := listEnds(ctx, client, topic, !r.Uncommitted)
	if err != nil {
		return nil, err
	}
	for _, p := range described.Partitions {
		at := kgo.ProcessFetchPartitionOpts{Topic: topic, Partition: p.Partition}
		at.Offset = max(starts[topic][p.Partition].Offset, r.From[p.Partition])
		for at.Offset < ends[p.Partition] {
			records, err := r.fetch(ctx, client.Broker(int(p.Leader)), described.TopicID, &at)
			if err != nil {
				return nil, err
			}
			all = append(all, records...)
		}
	}
	return all, nil
}

// fetch has kgo decode one reply and moves at on. A polling client would not
// tell us when it has passed the markers and holes at the end of a log.
func (r Reading) fetch(ctx context.Context, leader *kgo.Broker, id [16]byte, at *kgo.ProcessFetchPartitionOpts) ([]*kgo.Record, error) {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = at.Partition, at.Offset, 8<<20
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: at.Topic, TopicID: id, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	if !r.Uncommitted {
		request.IsolationLevel, at.IsolationLevel = 1, kgo.ReadCommitted()
	}
	reply, err := request.RequestWith(ctx, leader)
	if err != nil {
		return nil, err
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return nil, fmt.Errorf("a fetch reply lacks the partition (error code %d)", reply.ErrorCode)
	}
	raw := &reply.Topics[0].Partitions[0]
	fetched, next := kgo.ProcessFetchPartition(*at, raw, kgo.DefaultDecompressor(), nil)
	if fetched.Err == nil && next <= at.Offset {
		return nil, fmt.Errorf("partition %d has nothing at offset %d, before its end", at.Partition, at.Offset)
	}
	at.Offset = next
	return fetched.Records, fetched.Err
}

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

// Settle waits until the transactions that have ended have their markers.
// Kafka answers EndTxn first and writes those later, so until then a
// committed record is not yet visible.
func (b *Broker) Settle(t testing.TB) {
	t.Helper()
	client := b.connect(t)
	defer client.Close()
	settle(t, client)
}

// retrySettled is Settle and then retry. They share a client, since tests poll with it and connecting is most of its cost.
func (b *Broker) retrySettled(t testing.TB, what string, try func(context.Context, *kgo.Client) error) {
	t.Helper()
	client := b.connect(t)
	defer client.Close()
	settle(t, client)
	ctx := Context(t)
	Retry(t, what, func() error { return try(ctx, client) })
}

func settle(t testing.TB, client *kgo.Client) {
	t.Helper()
	list := listEnding
	if !HasKafka(t, "3.0") {
		list = readEnding
	}
	var waiting []string // empty until the first listing
	ctx := Context(t)
	Retry(t, "transaction markers", func() error {
		ending, err := list(ctx, client)
		if err != nil {
			return err
		}
		if len(waiting) > 0 { // other tests end new ones all the time
			ending = slices.DeleteFunc(ending, func(id string) bool { return !slices.Contains(waiting, id) })
		}
		if waiting = ending; len(waiting) > 0 {
			return fmt.Errorf("%v have not ended", waiting)
		}
		return nil
	})
}

// listEnding returns the transactional ids whose markers are being written.
func listEnding(ctx context.Context, client *kgo.Client) ([]string, error) {
	ending, err := kadm.NewClient(client).ListTransactions(ctx, nil, []string{"PrepareCommit", "PrepareAbort"})
	return ending.TransactionalIDs(), err
}

// readEnding is listEnding for a broker without ListTransactions (KIP-664). It reads
// the coordinators' own log, and only its tail, since markers take moments to write.
func readEnding(ctx context.Context, client *kgo.Client) (ending []string, err error) {
	const topic, tail = "__transaction_state", 500
	described, err := describeTopic(ctx, client, topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil, nil // there has been no transaction yet
	}
	if err != nil {
		return nil, err
	}
	states := map[string]kmsg.TransactionState{}
	for _, p := range described.Partitions {
		leader := client.Broker(int(p.Leader))
		end, err := internalEnd(ctx, leader, topic, p.Partition)
		if err != nil {
			return nil, err
		}
		for at := (kgo.ProcessFetchPartitionOpts{Topic: topic, Partition: p.Partition, Offset: max(0, end-tail)}); at.Offset < end; {
			records, err := Reading{Uncommitted: true}.fetch(ctx, leader, described.TopicID, &at)
			if err != nil {
				return nil, err
			}
			for _, record := range records {
				var key kmsg.TxnMetadataKey
				var value kmsg.TxnMetadataValue
				if err := key.ReadFrom(record.Key); err != nil {
					return nil, err
				}
				if err := value.ReadFrom(record.Value); err != nil && record.Value != nil { // nil: the id has expired
					return nil, err
				}
				states[key.TransactionalID] = value.State
			}
		}
	}
	for id, state := range states {
		if state == kmsg.TransactionStatePrepareCommit || state == kmsg.TransactionStatePrepareAbort {
			ending = append(ending, id)
		}
	}
	return ending, nil
}

// internalEnd returns the end of a partition of an internal topic, which kadm would leave out.
func internalEnd(ctx context.Context, leader *kgo.Broker, topic string, partition int32) (int64, error) {
	latest := kmsg.NewListOffsetsRequestTopicPartition()
	latest.Partition, latest.Timestamp = partition, -1
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{latest}}}
	reply, err := request.RequestWith(ctx, leader)
	if err != nil {
		return 0, err
	}
	end := reply.Topics[0].Partitions[0]
	return end.Offset, kerr.ErrorForCode(end.ErrorCode)
}

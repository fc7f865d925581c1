package fetch_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

// rig is a topic, and the means to fetch it.
type rig struct {
	*testing.T
	*fetch.Fetcher
	broker  *kafkatest.Broker
	cluster *cluster.Cluster
	topic   string
	config  fetch.Config
}

func newRig(t *testing.T, broker *kafkatest.Broker, partitions int) *rig {
	t.Helper()
	r := &rig{T: t, broker: broker, topic: broker.Topic(t, partitions)}
	r.cluster = cluster.New(cluster.Config{
		Config: wire.Config{ClientID: broker.Name(t), ConnectTimeout: kafkatest.Patience, RequestTimeout: kafkatest.Patience},
		Seeds:  strings.Split(broker.Addr(), ","), APITimeout: kafkatest.Patience, MetadataMaxAge: time.Hour,
		RetryBackoff: 10 * time.Millisecond, RetryBackoffMax: 50 * time.Millisecond,
	})
	t.Cleanup(r.cluster.Close)
	r.config = fetch.Config{
		Committed: true, MinBytes: 1, MaxBytes: 50 << 20, MaxWait: 20 * time.Millisecond, ReadAhead: 8 << 20, TopicIDs: r.topicIDs(r.topic),
		Relocate: func(_ context.Context, d fetch.Displacement) (cluster.Position, error) {
			return d.Position, fmt.Errorf("%s is displaced", d.Partition)
		},
	}
	return r
}

func (r *rig) topicIDs(topic string) (ids map[string]cluster.TopicID) {
	r.Helper()
	ids, err := r.cluster.TopicIDs(r.Context(), []cluster.Partition{{Topic: topic}})
	if err != nil {
		r.Fatal(err)
	}
	return ids
}

func (r *rig) partition(index int32) cluster.Partition {
	return cluster.Partition{Topic: r.topic, Index: index}
}

// at returns the same offset for each of some partitions.
func (r *rig) at(offset int64, indexes ...int32) cluster.Offsets {
	offsets := cluster.Offsets{}
	for _, index := range indexes {
		offsets[r.partition(index)] = cluster.Position{Offset: offset, Epoch: logpos.NoEpoch}
	}
	return offsets
}

// start fetches some partitions from their beginning.
func (r *rig) start(indexes ...int32) {
	r.Fetcher = fetch.Start(r.cluster, r.config, r.at(0, indexes...), nil)
	r.Cleanup(r.Close)
}

func (r *rig) records(index int32, values ...string) []*kgo.Record {
	records := kafkatest.Records(r.topic, values...)
	for _, record := range records {
		record.Partition = index
	}
	return records
}

func (r *rig) write(index int32, values ...string) {
	r.Helper()
	r.broker.Produce(r.T, r.records(index, values...)...)
}

// read returns the values in the next chunks, once there are at least count.
func (r *rig) read(count int) (values []string) {
	r.Helper()
	ctx := kafkatest.Context(r.T)
	for len(values) < count {
		chunk, err := r.Poll(ctx)
		if err != nil {
			r.Fatalf("after %d of %d messages: %v", len(values), count, err)
		}
		for m := (header.Message{}); chunk.Next(&m); {
			values = append(values, string(m.Value))
		}
		chunk.Release()
	}
	return values
}

func (r *rig) expect(want ...string) {
	r.Helper()
	if got := r.read(len(want)); !slices.Equal(got, want) {
		r.Fatalf("read %q, want %q", got, want)
	}
}

func (r *rig) awaitEnd(index int32, end int64) {
	r.Helper()
	kafkatest.Eventually(r.T, fmt.Sprintf("partition %d to end at %d", index, end), func() bool { return r.Ends()[r.partition(index)] == end })
}

// Package judge is the chaos run's own way to Kafka. It uses franz-go, which
// shares no logic with the product's client, and goes around every proxy.
package judge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/message"
)

const (
	// firstSize is how many partitions each topic has until it grows.
	firstSize = 6
	replicas  = 3
)

// Offsets holds an offset for each partition of a topic.
type Offsets map[int32]int64

// Judge is safe for concurrent use. Its methods try once; the caller knows how long to wait.
type Judge struct {
	seeds []string
	admin *kadm.Client

	mu    sync.Mutex
	sizes map[string]int // of the topics that have grown
}

// New returns a judge for the brokers, whose addresses are separated by commas.
func New(brokers string) (*Judge, error) {
	j := &Judge{seeds: strings.Split(brokers, ","), sizes: map[string]int{}}
	client, err := j.client()
	if err != nil {
		return nil, err
	}
	j.admin = kadm.NewClient(client)
	return j, nil
}

// Close disconnects.
func (j *Judge) Close() { j.admin.Close() }

func (j *Judge) client(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers(j.seeds...),
		kgo.MetadataMinAge(250*time.Millisecond), kgo.MetadataMaxAge(2*time.Second),
		kgo.RetryBackoffFn(func(int) time.Duration { return 100 * time.Millisecond }))...)
}

// Create makes the topics that do not exist yet.
func (j *Judge) Create(ctx context.Context, topics ...string) error {
	created, err := j.admin.CreateTopics(ctx, firstSize, replicas, nil, topics...)
	for _, topic := range created {
		if !errors.Is(topic.Err, kerr.TopicAlreadyExists) {
			err = errors.Join(err, topic.Err)
		}
	}
	return err
}

// InSync fails unless every replica of every topic has caught up, Kafka's own topics included.
func (j *Judge) InSync(ctx context.Context) error {
	topics, err := j.admin.ListTopicsWithInternal(ctx)
	topics.EachPartition(func(p kadm.PartitionDetail) {
		if len(p.ISR) < replicas {
			err = fmt.Errorf("%s:%d is in sync only on brokers %v", p.Topic, p.Partition, p.ISR)
		}
	})
	return err
}

// Members fails unless a group is stable with so many members. It must be on the consumer protocol (KIP-848) or not, as asked.
func (j *Judge) Members(ctx context.Context, group string, want int, consumerProtocol bool) error {
	groups, err := j.admin.DescribeGroups(ctx, group)
	state, count := groups[group].State, len(groups[group].Members)
	if consumerProtocol {
		var groups kadm.DescribedConsumerGroups
		groups, err = j.admin.DescribeConsumerGroups(ctx, group)
		state, count = groups[group].State, len(groups[group].Members)
	}
	if err == nil && (state != "Stable" || count != want) {
		return fmt.Errorf("group %s is %s with %d of %d members", group, state, count, want)
	}
	return err
}

// Committed returns a group's offsets.
func (j *Judge) Committed(ctx context.Context, group, topic string) (offsets Offsets, err error) {
	stored, err := j.admin.FetchOffsets(ctx, group)
	offsets = Offsets{}
	for partition, entry := range stored[topic] {
		offsets[partition], err = entry.At, errors.Join(err, entry.Err)
	}
	return offsets, err
}

// Settled returns a topic's ends, and fails while a transaction is open in it.
func (j *Judge) Settled(ctx context.Context, topic string) (Offsets, error) {
	stable, err := j.list(ctx, topic, j.admin.ListCommittedOffsets)
	if err != nil {
		return nil, err
	}
	ends, err := j.list(ctx, topic, j.admin.ListEndOffsets)
	if err == nil && !maps.Equal(stable, ends) {
		err = fmt.Errorf("a transaction is open in %s, which is stable up to %v and ends at %v", topic, stable, ends)
	}
	return ends, err
}

func (j *Judge) list(ctx context.Context, topic string, ask func(context.Context, ...string) (kadm.ListedOffsets, error)) (Offsets, error) {
	listed, err := ask(ctx, topic)
	offsets := Offsets{}
	listed.Each(func(entry kadm.ListedOffset) {
		err = errors.Join(err, entry.Err)
		if entry.Err == nil {
			offsets[entry.Partition] = entry.Offset
		}
	})
	if err == nil && len(offsets) != j.Size(topic) {
		err = fmt.Errorf("%d partitions of %s were listed, not %d", len(offsets), topic, j.Size(topic))
	}
	return offsets, err
}

// Read returns a settled topic's messages, up to its ends at least.
func (j *Judge) Read(ctx context.Context, topic string, ends Offsets, isolation kgo.IsolationLevel) (records []check.Record, err error) {
	// Markers show that a partition which ends in one has been read to its end.
	client, err := j.client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(isolation), kgo.KeepControlRecords(),
		kgo.FetchMaxWait(100*time.Millisecond), kgo.FetchMaxPartitionBytes(8<<20))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	reached := Offsets{}
	for !reached.Cover(ends) {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("reading %s at %v of %v: %w", topic, reached, ends, err)
		}
		fetches.EachRecord(func(r *kgo.Record) {
			reached[r.Partition] = r.Offset + 1
			if !r.Attrs.IsControl() {
				records = append(records, check.Record{ID: identify(r), Partition: r.Partition, Offset: r.Offset, Number: number(r), Stray: stray(r, len(ends)), Account: account(r)})
			}
		})
	}
	return records, nil
}

// stray reports whether Java's partitioner would put r elsewhere, at every size that its topic has had.
func stray(r *kgo.Record, lastSize int) bool {
	partitioner := kgo.StickyKeyPartitioner(nil).ForTopic(r.Topic)
	for size := firstSize; size <= lastSize; size++ {
		if partitioner.Partition(r, size) == int(r.Partition) {
			return false
		}
	}
	return true
}

func number(r *kgo.Record) (n int64) {
	for _, h := range r.Headers {
		if h.Key == message.NumberHeader {
			n, _ = strconv.ParseInt(string(h.Value), 10, 64) // 0 is no number that the checker accepts
		}
	}
	return n
}

func identify(r *kgo.Record) message.ID {
	id := message.Identify(r.Value)
	failedRow := id.Bad() && string(r.Key) == strconv.FormatUint(uint64(id), 10) // an outbox's row has its id as its key
	if failedRow || bytes.Equal(r.Key, id.Key()) {
		return id
	}
	return message.Garbled
}

// Cover reports whether no offset of o is short of the other's.
func (o Offsets) Cover(other Offsets) bool {
	for partition := range other {
		if o[partition] < other[partition] {
			return false
		}
	}
	return true
}

// Package judge is the chaos run's own way to Kafka. It uses franz-go, which
// shares no logic with the product's client, and goes around every proxy.
package judge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/chaos/check"
	"kafka-adapter/internal/chaos/message"
)

const (
	// Partitions is how many each topic has.
	Partitions = 6
	replicas   = 3
)

// Offsets holds an offset for each partition of a topic.
type Offsets [Partitions]int64

// Judge is safe for concurrent use. Its methods try once; the caller knows how long to wait.
type Judge struct {
	seeds []string
	admin *kadm.Client
}

// New returns a judge for the brokers, whose addresses are separated by commas.
func New(brokers string) (*Judge, error) {
	j := &Judge{seeds: strings.Split(brokers, ",")}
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
	created, err := j.admin.CreateTopics(ctx, Partitions, replicas, nil, topics...)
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

// Members fails unless a group is stable with so many members.
func (j *Judge) Members(ctx context.Context, group string, want int) error {
	groups, err := j.admin.DescribeGroups(ctx, group)
	if g := groups[group]; err == nil && (g.State != "Stable" || len(g.Members) != want) {
		return fmt.Errorf("group %s is %s with %d of %d members", group, g.State, len(g.Members), want)
	}
	return err
}

// Committed returns a group's offsets.
func (j *Judge) Committed(ctx context.Context, group, topic string) (offsets Offsets, err error) {
	stored, err := j.admin.FetchOffsets(ctx, group)
	for partition, entry := range stored[topic] {
		offsets[partition], err = entry.At, errors.Join(err, entry.Err)
	}
	return offsets, err
}

// Settled returns a topic's ends, and fails while a transaction is open in it.
func (j *Judge) Settled(ctx context.Context, topic string) (Offsets, error) {
	stable, err := listed(j.admin.ListCommittedOffsets(ctx, topic))
	if err != nil {
		return Offsets{}, err
	}
	ends, err := listed(j.admin.ListEndOffsets(ctx, topic))
	if err == nil && stable != ends {
		err = fmt.Errorf("a transaction is open in %s, which is stable up to %v and ends at %v", topic, stable, ends)
	}
	return ends, err
}

func listed(list kadm.ListedOffsets, err error) (offsets Offsets, _ error) {
	count := 0
	list.Each(func(entry kadm.ListedOffset) {
		if err = errors.Join(err, entry.Err); entry.Err == nil {
			offsets[entry.Partition] = entry.Offset
			count++
		}
	})
	if err == nil && count != Partitions {
		err = fmt.Errorf("only %d partitions were listed", count)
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
	var reached Offsets
	for !reached.Cover(ends) {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("reading %s at %v of %v: %w", topic, reached, ends, err)
		}
		fetches.EachRecord(func(r *kgo.Record) {
			if reached[r.Partition] = r.Offset + 1; !r.Attrs.IsControl() {
				records = append(records, check.Record{ID: identify(r), Partition: r.Partition, Offset: r.Offset})
			}
		})
	}
	return records, nil
}

func identify(r *kgo.Record) message.ID {
	if id := message.Identify(r.Value); bytes.Equal(r.Key, id.Key()) {
		return id
	}
	return message.Garbled
}

// Cover reports whether no offset of o is short of the other's.
func (o Offsets) Cover(other Offsets) bool {
	for partition := range o {
		if o[partition] < other[partition] {
			return false
		}
	}
	return true
}

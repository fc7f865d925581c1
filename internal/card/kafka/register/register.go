// Package register keeps records in a compacted topic of one partition. They are
// written in a commit's Kafka transaction, so they stand or fall with its messages.
//
// A new owner calls Create, and then ReadToMark, which shows it all that its
// predecessors have committed. After that it calls Add from its write.Rider.
// What the keys and values mean is up to the caller.
package register

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// Record is one entry of a register. A nil Value is a tombstone, which deletes its key.
type Record struct {
	Key, Value []byte
}

// Register is one compacted topic. It holds no connection of its own.
type Register struct {
	Cluster *cluster.Cluster
	Topic   string
	// ID, if it is set, makes reading fail when another topic has taken the name.
	ID cluster.TopicID
	// Explain, if it is set, adds to the register's own failures what its user must know, such as the rights that it needs.
	Explain func(error) error
}

// New returns a register whose failures name it, and the rights that its user needs. The user is such as "an outbox".
func New(brokers *cluster.Cluster, topic, user string) Register {
	explain := func(err error) error {
		err = fault.Default(fault.SourceDown, fmt.Errorf("the register %s: %w", topic, err))
		if fault.Classify(err) != fault.NeedsPerson {
			return err
		}
		return fault.Hint(err, "%s needs Create, Read, Write and DescribeConfigs on topic %s", user, topic)
	}
	return Register{Cluster: brokers, Topic: topic, Explain: explain}
}

// TopicFor makes a topic's name from a name that may hold any character, such as a -TID.
func TopicFor(name, suffix string) string {
	return regexp.MustCompile(`[^a-zA-Z0-9._-]`).ReplaceAllString(name, "_") + suffix
}

func (r Register) partition() cluster.Partition { return cluster.Partition{Topic: r.Topic} }

func (r Register) failure(err error) error {
	if err == nil || r.Explain == nil {
		return err
	}
	return r.Explain(err)
}

// Unreadable is the failure for a record that its user cannot parse.
func (r Register) Unreadable(cause error) error {
	return fault.Mark(fault.NeedsPerson, fault.New(fault.SourceDown, "the register %s: %w", r.Topic, cause))
}

// CheckCarried refuses progress that no transaction on the register's cluster carries.
func (r Register) CheckCarried(p *work.Progress) error {
	if p.Carried {
		return nil
	}
	return fault.Refuse("the commit's transaction is on another cluster than topic "+r.Topic, "let no GET or look-up commit on another cluster")
}

// Create makes the topic, unless it is there.
func (r Register) Create(ctx context.Context) error {
	return r.Cluster.CreateCompacted(ctx, r.Topic)
}

// Find returns the topic as it is now, with its id, or nil if there is none.
func (r Register) Find(ctx context.Context) (*cluster.Topic, error) {
	topics, err := r.Cluster.Topics(ctx, r.Topic)
	if err != nil || len(topics) == 0 || topics[0].Missing() {
		return nil, err
	}
	return &topics[0], nil
}

// CheckCompacted refuses a topic from which retention would delete records. It needs the right DescribeConfigs.
func (r Register) CheckCompacted(ctx context.Context) error {
	policy, err := r.Cluster.CleanupPolicy(ctx, r.Topic)
	if err != nil {
		return r.failure(err)
	}
	if policy != "compact" {
		return fault.Refuse(fmt.Sprintf("topic %s has cleanup.policy=%s, so Kafka would delete its records as they age", r.Topic, policy),
			"set cleanup.policy=compact")
	}
	return nil
}

// Add writes records with a producer, in its transaction if it has one, and waits until the broker has them.
func (r Register) Add(ctx context.Context, producer *produce.Producer, records iter.Seq[Record]) error {
	var err error
	for record := range records {
		err = producer.Send(ctx, &header.Message{Topic: r.Topic, Key: record.Key, Value: record.Value}, 0)
		if err != nil {
			break
		}
	}
	err = cmp.Or(producer.Flush(ctx), err)
	if refusals := producer.Refusals(); err == nil && len(refusals) > 0 {
		err = refusals[0]
	}
	// The first two cases keep only the error's text, so that no unit of the commit is blamed for it.
	_, refused := errors.AsType[*produce.RefusedError](err)
	switch {
	case wire.Is(err, kafka.UnknownTopicOrPartition):
		return fault.Mark(fault.InDoubt, r.failure(errors.New(err.Error()))) // the owner must start again
	case refused:
		return fault.Mark(fault.NeedsPerson, r.failure(errors.New(err.Error())))
	case fault.Classify(err) == fault.NeedsPerson && !errors.Is(err, fault.ErrFenced):
		return r.failure(err)
	}
	return err
}

// One returns a sequence of one record, for Add.
func One(record Record) iter.Seq[Record] {
	return func(yield func(Record) bool) { yield(record) }
}

package cluster

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
)

// MissingTopic returns the error for a topic that does not exist, with the names that are like it.
func (c *Cluster) MissingTopic(ctx context.Context, name string) error {
	err := fmt.Errorf("topic %s does not exist", name)
	all, _ := c.Topics(ctx) // only for the hint
	var names []string
	for _, topic := range all {
		if !topic.Internal {
			names = append(names, topic.Name)
		}
	}
	return suggest.Hint(err, name, names, "`kafka-adapter topics` lists the topics")
}

// MissingPartition returns the error for a partition past the count that its topic has.
func MissingPartition(p Partition, count int) error {
	err := fmt.Errorf("topic %s has no partition %d", p.Topic, p.Index)
	return fault.Hint(err, "partitions are numbered from 0, and it has %d", count)
}

func topicError(name string, code int16) error {
	return Explain("topic "+name, wire.Code(code))
}

// PartitionError turns the error code of a partition in a reply into an error, or nil.
func PartitionError(p Partition, code int16) error {
	if code == 0 {
		return nil
	}
	return Explain("partition "+p.String(), wire.Code(code))
}

// Explain names what a broker's error is about, and adds the fix for a missing right.
func Explain(subject string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s: %w", subject, err)
	for code, right := range map[kafka.Error]string{
		kafka.TopicAuthorizationFailed:           "Read (to get) or Write (to put) on the topic",
		kafka.GroupAuthorizationFailed:           "Read on the group",
		kafka.TransactionalIDAuthorizationFailed: "Write on the transactional id",
		kafka.ClusterAuthorizationFailed:         "Write on the topic (before Kafka 2.8, IdempotentWrite on the cluster)",
	} {
		if wire.Is(err, code) {
			return fault.Hint(err, "ask the cluster's owners to grant this user %s", right)
		}
	}
	return err
}

// Worse picks the error to report out of two: the first, unless only the second is final.
func Worse(first, second error) error {
	if first == nil || second != nil && wire.Retriable(first) && !wire.Retriable(second) {
		return second
	}
	return first
}

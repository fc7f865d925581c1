package judge

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafka-adapter/internal/test/chaos/message"
)

// CreateSized makes a topic that does not exist yet, with a number of partitions.
func (j *Judge) CreateSized(ctx context.Context, topic string, size int) error {
	_, err := j.admin.CreateTopic(ctx, int32(size), replicas, nil, topic)
	if errors.Is(err, kerr.TopicAlreadyExists) { // an earlier try got through
		return nil
	}
	return err
}

// Delete deletes a topic, if it exists.
func (j *Judge) Delete(ctx context.Context, topic string) error {
	_, err := j.admin.DeleteTopic(ctx, topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil
	}
	return err
}

// Fill writes one writer's messages to a topic until ctx ends, and returns when nothing more can arrive.
func (j *Judge) Fill(ctx context.Context, topic string, writer int, pace message.Pace) error {
	f := Feeder{Judge: j, Topic: topic, Pace: pace}
	return f.feedPlain(ctx, writer)
}

package cluster

import (
	"context"
	"encoding/base64"
	"fmt"

	"kafka-adapter/internal/logpos"
)

// Differs reports whether both ids are known, and belong to two topics.
func (id TopicID) Differs(other TopicID) bool { return id.Known() && other.Known() && id != other }

// Known reports whether id is not the zero value.
func (id TopicID) Known() bool { return id != TopicID{} }

// ParseTopicID reads what String writes.
func ParseTopicID(text string) (TopicID, error) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) != len(TopicID{}) {
		return TopicID{}, fmt.Errorf("%q is not a topic id", text)
	}
	return TopicID(raw), nil
}

// TopicIDs asks for the ids that the topics of some partitions have now.
func (c *Cluster) TopicIDs(ctx context.Context, partitions []Partition) (map[string]TopicID, error) {
	ids := map[string]TopicID{}
	if len(partitions) == 0 {
		return ids, nil
	}
	topics, err := c.Topics(ctx, logpos.TopicNames(partitions)...)
	for _, topic := range topics {
		ids[topic.Name] = topic.ID
	}
	return ids, err
}

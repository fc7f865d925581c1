package cluster

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"kafka-adapter/internal/client/wire"
)

// NoLeader is the leader of a partition that has none just now.
const NoLeader = -1

// Topic is what the cluster says of a topic.
type Topic struct {
	Name       string
	Internal   bool
	Err        error           // why there are no partitions to tell of
	Partitions []PartitionInfo // by index
}

// Missing reports whether the topic does not exist.
func (t Topic) Missing() bool { return wire.Is(t.Err, kafka.UnknownTopicOrPartition) }

// Leader returns who leads a partition, or why nobody does.
func (t Topic) Leader(index int32) (PartitionInfo, error) {
	switch {
	case t.Err != nil:
		return PartitionInfo{}, t.Err
	case int(index) >= len(t.Partitions):
		return PartitionInfo{}, PartitionError(Partition{t.Name, index}, int16(kafka.UnknownTopicOrPartition))
	case t.Partitions[index].Leader == NoLeader:
		return PartitionInfo{}, PartitionError(Partition{t.Name, index}, int16(kafka.LeaderNotAvailable))
	}
	return t.Partitions[index], nil
}

// PartitionInfo is where a partition lives.
type PartitionInfo struct {
	Leader   int32
	Epoch    int32
	Replicas []int32
	InSync   []int32
}

type cachedTopic struct {
	Topic
	at time.Time
}

// Topics asks for the named topics, or for all, and returns them sorted by name.
func (c *Cluster) Topics(ctx context.Context, names ...string) (topics []Topic, err error) {
	if len(names) == 0 {
		names = nil
	}
	err = c.Retry(ctx, func(ctx context.Context) error {
		topics, err = c.describe(ctx, names, false)
		return err
	})
	return topics, err
}

// Lookup makes one attempt to describe topics, from the cache while that is
// fresh. With create, the broker may create those that are missing.
func (c *Cluster) Lookup(ctx context.Context, names []string, create bool) (map[string]Topic, error) {
	found := make(map[string]Topic, len(names))
	var stale []string
	c.mu.Lock()
	for _, name := range names {
		if cached, ok := c.topics[name]; ok && time.Since(cached.at) < c.config.MetadataMaxAge {
			found[name] = cached.Topic
		} else {
			stale = append(stale, name)
			found[name] = Topic{Name: name, Err: topicError(name, int16(kafka.UnknownTopicOrPartition))}
		}
	}
	c.mu.Unlock()
	if len(stale) == 0 {
		return found, nil
	}
	topics, err := c.describe(ctx, stale, create)
	for _, topic := range topics {
		found[topic.Name] = topic
	}
	return found, err
}

// Forget drops topics from the cache, after a sign that it is out of date.
func (c *Cluster) Forget(names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range names {
		delete(c.topics, name)
	}
}

// ID returns the cluster's id, which is the same whatever address reaches it.
func (c *Cluster) ID(ctx context.Context) (string, error) {
	c.mu.Lock()
	known := c.brokers != nil
	c.mu.Unlock()
	if !known {
		err := c.Retry(ctx, func(ctx context.Context) error {
			_, err := c.describe(ctx, []string{}, false)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.id, nil
}

// describe asks for all topics when names is nil, and for none when it is empty.
func (c *Cluster) describe(ctx context.Context, names []string, create bool) ([]Topic, error) {
	reply, err := askAny[*metadata.Response](ctx, c, &metadata.Request{TopicNames: names, AllowAutoTopicCreation: create})
	if err != nil {
		return nil, err
	}
	return c.learn(reply), nil
}

// learn puts a reply in the caches, and returns its topics.
func (c *Cluster) learn(reply *metadata.Response) []Topic {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.id = reply.ClusterID
	c.brokers = make(map[int32]string, len(reply.Brokers))
	for _, broker := range reply.Brokers {
		c.brokers[broker.NodeID] = address(broker.Host, broker.Port)
	}
	if c.id == "" {
		c.id = strings.Join(c.config.Seeds, ",")
	}
	topics := make([]Topic, len(reply.Topics))
	for i, described := range reply.Topics {
		topics[i] = newTopic(described)
		delete(c.topics, described.Name)
		if topics[i].Err == nil {
			c.topics[described.Name] = cachedTopic{Topic: topics[i], at: time.Now()}
		}
	}
	slices.SortFunc(topics, func(a, b Topic) int { return strings.Compare(a.Name, b.Name) })
	return topics
}

func newTopic(described metadata.ResponseTopic) Topic {
	topic := Topic{Name: described.Name, Internal: described.IsInternal, Err: topicError(described.Name, described.ErrorCode)}
	if topic.Err == nil && len(described.Partitions) == 0 {
		topic.Err = topicError(described.Name, int16(kafka.LeaderNotAvailable))
	}
	if topic.Err != nil {
		return topic
	}
	topic.Partitions = slices.Repeat([]PartitionInfo{{Leader: NoLeader, Epoch: NoEpoch}}, len(described.Partitions))
	for _, p := range described.Partitions {
		if p.PartitionIndex >= 0 && int(p.PartitionIndex) < len(topic.Partitions) {
			topic.Partitions[p.PartitionIndex] = PartitionInfo{Leader: p.LeaderID, Epoch: p.LeaderEpoch, Replicas: p.ReplicaNodes, InSync: p.IsrNodes}
		}
	}
	return topic
}

func address(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

package cluster

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
)

// NoLeader is the leader of a partition that has none just now.
const NoLeader = -1

// TopicID tells a topic from an earlier one of the same name (KIP-516).
// The zero value is unknown: brokers before Kafka 2.8 give none.
type TopicID [16]byte

// String returns the id as Kafka's tools print it.
func (id TopicID) String() string { return base64.RawURLEncoding.EncodeToString(id[:]) }

// Topic is what the cluster says of a topic.
type Topic struct {
	Name       string
	ID         TopicID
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
	case index < 0 || int(index) >= len(t.Partitions):
		return PartitionInfo{}, PartitionError(Partition{Topic: t.Name, Index: index}, int16(kafka.UnknownTopicOrPartition))
	case t.Partitions[index].Leader == NoLeader:
		return PartitionInfo{}, PartitionError(Partition{Topic: t.Name, Index: index}, int16(kafka.LeaderNotAvailable))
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
	at           time.Time // zero once it must be asked for again
	contradicted time.Time // since when every reply has been older than this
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
			found[name] = missingTopic(name)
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

// Forget has topics asked for again, after a sign that the cache is out of date.
// What was known of them is kept, to tell a stale reply by.
func (c *Cluster) Forget(names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range names {
		if cached, ok := c.topics[name]; ok {
			cached.at = time.Time{}
			c.topics[name] = cached
		}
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
	c.mu.Lock()
	if slices.ContainsFunc(names, func(name string) bool { _, again := c.topics[name]; return again }) {
		c.rotate()
	}
	c.mu.Unlock()
	reply, err := askAny(ctx, c, metadataOf(names, create))
	if err != nil {
		return nil, err
	}
	if isEventHubs(reply) {
		c.requestLimit.Store(eventHubsRequestLimit)
	}
	topics := topicsOf(reply, names)
	c.learnBrokers(reply, topics)
	outvoted := c.outvoted(ctx, topics)
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, topic := range topics {
		if known, ok := c.topics[topic.Name]; ok && outvoted[topic.Name] {
			topics[i] = known.Topic
		} else {
			topics[i] = c.learnTopic(topic)
		}
	}
	return topics, nil
}

func metadataOf(names []string, create bool) question[*kmsg.MetadataResponse] {
	return func(ctx context.Context, conn *wire.Conn) (*kmsg.MetadataResponse, error) {
		request := &kmsg.MetadataRequest{AllowAutoTopicCreation: create}
		if names != nil {
			request.Topics = make([]kmsg.MetadataRequestTopic, len(names))
		}
		for i := range names {
			request.Topics[i].Topic = &names[i]
		}
		return wire.Do[*kmsg.MetadataResponse](ctx, conn, request, 0)
	}
}

// learnBrokers takes the list of brokers from a reply, unless its topics show it to be stale.
func (c *Cluster) learnBrokers(reply *kmsg.MetadataResponse, topics []Topic) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(topics, func(told Topic) bool { return c.topics[told.Name].newerThan(told) }) {
		return
	}
	c.id = cmp.Or(wire.OrEmpty(reply.ClusterID), strings.Join(c.config.Seeds, ","))
	c.brokers = make(map[int32]string, len(reply.Brokers))
	for _, broker := range reply.Brokers {
		c.brokers[broker.NodeID] = address(broker.Host, broker.Port)
	}
}

// topicsOf returns a reply's topics, sorted by name. If names were asked for,
// there is one for each, whatever the broker left out or added.
func topicsOf(reply *kmsg.MetadataResponse, names []string) []Topic {
	topics := map[string]Topic{}
	for _, name := range names {
		topics[name] = missingTopic(name)
	}
	for _, described := range reply.Topics {
		name := wire.OrEmpty(described.Topic)
		if _, asked := topics[name]; asked || names == nil {
			topics[name] = newTopic(described)
		}
	}
	return slices.SortedFunc(maps.Values(topics), func(a, b Topic) int { return strings.Compare(a.Name, b.Name) })
}

func missingTopic(name string) Topic {
	return Topic{Name: name, Err: topicError(name, int16(kafka.UnknownTopicOrPartition))}
}

func newTopic(described kmsg.MetadataResponseTopic) Topic {
	name := wire.OrEmpty(described.Topic)
	topic := Topic{Name: name, ID: described.TopicID, Internal: described.IsInternal, Err: topicError(name, described.ErrorCode)}
	if topic.Err == nil && len(described.Partitions) == 0 {
		topic.Err = topicError(name, int16(kafka.LeaderNotAvailable))
	}
	if topic.Err != nil {
		return topic
	}
	topic.Partitions = slices.Repeat([]PartitionInfo{{Leader: NoLeader, Epoch: logpos.NoEpoch}}, len(described.Partitions))
	for _, p := range described.Partitions {
		if p.Partition >= 0 && int(p.Partition) < len(topic.Partitions) {
			topic.Partitions[p.Partition] = PartitionInfo{Leader: p.Leader, Epoch: p.LeaderEpoch, Replicas: p.Replicas, InSync: p.ISR}
		}
	}
	return topic
}

func address(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

package produce

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// creationWait is how long a topic may stay unknown after we asked for it. The
// broker answers alike whether it is creating the topic or never will.
const creationWait = 5 * time.Second

type topic struct {
	name string
	id   cluster.TopicID
	// partitions never shrinks, so that no sequence number is used twice; see replace.
	partitions      []*partition
	indexes         []int  // of those that exist: 0, 1, ... as the balancer wants them
	replacedInRound uint64 // the last round in which the topic was found to be a new one
	turn            int
	batchSize       int
	refreshedAt     time.Time
}

func (t *topic) count() int { return len(t.indexes) }

// place picks the partition for m.
func (t *topic) place(m *header.Message, roundRobin bool) *partition {
	switch {
	case m.Partition >= 0:
		return t.partitions[m.Partition]
	case t.count() == 1:
		return t.partitions[0]
	case m.Key != nil && !roundRobin:
		return t.partitions[kafka.Murmur2Balancer{}.Balance(kafka.Message{Key: m.Key}, t.indexes...)]
	}
	for range t.count() {
		t.turn++
		if t.turn >= t.count() {
			t.turn = 0
		}
		if !t.partitions[t.turn].offline {
			break
		}
	}
	return t.partitions[t.turn]
}

// openTopic returns m's topic, with m's partition in it. It may let go of the lock.
func (p *Producer) openTopic(ctx context.Context, m *header.Message, tag int64) (*topic, error) {
	t := p.topics[m.Topic]
	if t != nil && time.Since(t.refreshedAt) > min(recheckInterval, p.cluster.Config().MetadataMaxAge) && t.idle() {
		p.mu.Unlock()
		p.recheck(ctx, t.name)
		p.mu.Lock()
	}
	if t == nil || int(m.Partition) >= t.count() {
		p.mu.Unlock()
		p.cluster.Forget(m.Topic)
		described, err := describe(ctx, p.cluster, &p.config, m.Topic, m.Partition)
		p.mu.Lock()
		switch {
		case wire.Is(err, kafka.InvalidTopic):
			return nil, refused(tag, fault.Hint(err, "a topic's name has up to 249 letters, digits, dots, dashes and underscores"))
		case err != nil:
			return nil, err
		}
		t = p.updateTopic(described)
	}
	if p.failure != nil {
		return nil, p.failure
	}
	if int(m.Partition) >= t.count() {
		err := cluster.MissingPartition(cluster.Partition{Topic: t.name, Index: m.Partition}, t.count())
		if int(m.Partition) < len(t.partitions) {
			return nil, err // it went with the old topic, which is not the message's fault
		}
		return nil, refused(tag, err)
	}
	p.lastTopic = t
	return t, nil
}

func (t *topic) idle() bool {
	return !slices.ContainsFunc(t.partitions, func(part *partition) bool { return len(part.queue) > 0 })
}

// CheckPartition fails if a producer with this config would not find the partition. Like Send, it may create the topic.
func CheckPartition(ctx context.Context, c *cluster.Cluster, config *Config, id cluster.Partition) error {
	described, err := describe(ctx, c, config, id.Topic, id.Index)
	if count := len(described.Partitions); err == nil && int(id.Index) >= count {
		return cluster.MissingPartition(id, count)
	}
	return err
}

func describe(ctx context.Context, c *cluster.Cluster, config *Config, name string, wanted int32) (described cluster.Topic, err error) {
	started := time.Now()
	err = c.RetryFor(ctx, config.MaxBlock, func(ctx context.Context) error {
		topics, err := c.Lookup(ctx, []string{name}, config.CreateTopics)
		if err == nil && topics[name].Err == nil && int(wanted) >= len(topics[name].Partitions) {
			c.Forget(name) // it may have grown
			topics, err = c.Lookup(ctx, []string{name}, false)
		}
		if err != nil {
			return err
		}
		described = topics[name]
		if described.Missing() && (!config.CreateTopics || time.Since(started) > creationWait) {
			return wire.Final(fault.Hint(fmt.Errorf("topic %s does not exist", name), "check its name, or create it with `kafka-adapter topics create`"))
		}
		return described.Err
	})
	return described, err
}

// updateTopic takes in fresh metadata of a topic.
func (p *Producer) updateTopic(described cluster.Topic) *topic {
	t := p.topics[described.Name]
	if t == nil {
		t = &topic{name: described.Name, batchSize: p.batchSize(), turn: rand.IntN(len(described.Partitions))}
		p.topics[t.name] = t
	}
	if t.replacedBy(described) {
		p.replace(t, len(described.Partitions))
	}
	t.id, t.refreshedAt = described.ID, time.Now()
	for index, info := range described.Partitions {
		if index == len(t.partitions) {
			id := cluster.Partition{Topic: t.name, Index: int32(index)}
			t.partitions = append(t.partitions, &partition{id: id, topic: t, leader: cluster.NoLeader})
		}
		if index == t.count() {
			t.indexes = append(t.indexes, index)
		}
		part := t.partitions[index]
		part.offline = info.Leader == cluster.NoLeader
		if part.inFlight > 0 && !part.offline && part.sentBy.broker != info.Leader {
			// The old leader may be frozen. Waiting out its timeout would gain nothing.
			part.sentBy.hangUp()
		}
		part.leader = info.Leader
		if !part.offline && p.senders[info.Leader] == nil {
			p.senders[info.Leader] = p.startSender(info.Leader)
		}
	}
	p.wakeSenders()
	return t
}

// busyPartitions yields the partitions that have unsettled batches.
func (p *Producer) busyPartitions(yield func(*partition) bool) {
	for _, t := range p.topics {
		for _, part := range t.partitions {
			if len(part.queue) > 0 && !yield(part) {
				return
			}
		}
	}
}

package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
)

// ConfirmLeader asks every broker who leads a partition, and keeps the answer
// with the highest epoch. A broker that was frozen or cut off may still claim
// to lead, with a log that ends before a position read from its successor.
// Believing that one would send a consumer back to the beginning.
//
// It fails for now if no answer reaches the epoch that was seen while some
// broker is silent. If all agree, the topic must have been created anew.
func (c *Cluster) ConfirmLeader(ctx context.Context, p Partition, seen int32) error {
	names := []string{p.Topic}
	answers := askEach(ctx, c, c.advertised(), metadataOf(names, false))
	id := c.elect(answers, p.Topic)
	newest, silent := int32(logpos.NoEpoch), false
	for _, got := range answers {
		if got.err != nil {
			silent = true
			continue
		}
		topics := topicsOf(got.reply, names)
		told := topics[0]
		if got.reply.Version < 7 { // it has no epochs to compare (KIP-320)
			return nil
		}
		if told.ID == id && p.Index >= 0 && int(p.Index) < len(told.Partitions) && told.Partitions[p.Index].Epoch > newest {
			newest = told.Partitions[p.Index].Epoch
			c.learnBrokers(got.reply, topics)
			c.mu.Lock()
			c.learnTopic(told)
			c.responsive = got.addr
			c.mu.Unlock()
		}
	}
	if silent && newest < seen {
		return fmt.Errorf("partition %s: the brokers that answer are behind: %w", p, wire.Code(int16(kafka.UnknownLeaderEpoch)))
	}
	return nil
}

// staleLimit is how long a leader epoch is held against brokers that all tell
// of a lower one. Epochs do go back in a cluster that is restored from a backup.
const staleLimit = 30 * time.Second

// newerThan reports whether told is an earlier state of the same topic: within
// one id, leader epochs (KIP-320) and the number of partitions only rise.
// Without ids, an earlier state looks just like a topic that was created anew.
func (known cachedTopic) newerThan(told Topic) bool {
	overdue := !known.contradicted.IsZero() && time.Since(known.contradicted) > staleLimit
	if told.Err != nil || told.ID != known.ID || known.ID == (TopicID{}) || overdue {
		return false
	}
	for i, partition := range known.Partitions {
		if i >= len(told.Partitions) || told.Partitions[i].before(partition) {
			return true
		}
	}
	return false
}

func (p PartitionInfo) before(other PartitionInfo) bool {
	return p.Epoch != logpos.NoEpoch && p.Epoch < other.Epoch
}

// learnTopic caches what a broker told of a topic, keeping whatever is known to
// be newer, and returns the result. The caller holds c.mu.
func (c *Cluster) learnTopic(told Topic) Topic {
	known, cached := c.topics[told.Name]
	switch {
	case told.Missing():
		delete(c.topics, told.Name)
	case told.Err != nil:
		if cached {
			c.topics[told.Name] = cachedTopic{Topic: known.Topic}
		}
	case known.newerThan(told):
		c.Trace().Info("stale metadata", "topic", told.Name)
		for i, partition := range known.Partitions {
			if i == len(told.Partitions) {
				told.Partitions = append(told.Partitions, partition)
			} else if told.Partitions[i].before(partition) {
				told.Partitions[i] = partition
			}
		}
		c.topics[told.Name] = cachedTopic{Topic: told, contradicted: cmp.Or(known.contradicted, time.Now())}
	default:
		c.topics[told.Name] = cachedTopic{Topic: told, at: time.Now()}
	}
	return told
}

// outvoted returns the topics that one broker says were deleted or created
// anew, and the others do not. Ids have no order, so a stale broker's old id
// looks like a new one, and believing it would have the topic read twice.
func (c *Cluster) outvoted(ctx context.Context, topics []Topic) map[string]bool {
	known := map[string]TopicID{}
	c.mu.Lock()
	for _, told := range topics {
		if id := c.topics[told.Name].ID; id != (TopicID{}) && (told.Missing() || told.Err == nil && told.ID != id) {
			known[told.Name] = id
		}
	}
	c.mu.Unlock()
	addrs := c.advertised()
	if len(known) == 0 || len(addrs) < 2 {
		return nil
	}
	answers := askEach(ctx, c, addrs, metadataOf(slices.Collect(maps.Keys(known)), false))
	outvoted := map[string]bool{}
	for name, id := range known {
		outvoted[name] = c.elect(answers, name) == id
	}
	return outvoted
}

// elect returns the id that most brokers give a topic, which is zero if they
// say that there is none. On a tie the known id stays. A broker has a vote for
// each answer that lists it, since one that is fenced drops out of the others' lists.
func (c *Cluster) elect(answers []answer[*kmsg.MetadataResponse], name string) TopicID {
	answers = slices.DeleteFunc(slices.Clone(answers), func(got answer[*kmsg.MetadataResponse]) bool { return got.err != nil })
	listed := map[string]int{}
	for _, got := range answers {
		for _, broker := range got.reply.Brokers {
			listed[address(broker.Host, broker.Port)]++
		}
	}
	votes := map[TopicID]int{}
	for _, got := range answers {
		votes[topicsOf(got.reply, []string{name})[0].ID] += listed[got.addr]
	}
	c.mu.Lock()
	winner := c.topics[name].ID
	c.mu.Unlock()
	for id, count := range votes {
		if count > votes[winner] {
			winner = id
		}
	}
	return winner
}

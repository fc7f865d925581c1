package feed

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// A topic that is deleted and created again keeps its name and gets a new id (KIP-516).
// A claim reads one id of each name, and stores that id with its offsets. So a commit
// that arrives after the re-creation does no harm: the next claim sees whose it is.

// noteTopicID records the id that a topic has now. If the id is new, it forgets all positions in the old topic. It
// fails if a broker with stale metadata still reports the old topic's id.
func (f *Feed) noteTopicID(topic cluster.Topic) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := topic.Name
	if f.deleted[topic.ID] {
		return fmt.Errorf("topic %s: the broker still describes the one that was deleted: %w", name, wire.Code(int16(kafka.LeaderNotAvailable)))
	}
	if old := f.ids[name]; old.Differs(topic.ID) {
		f.deleted[old] = true
		f.noteRecreated(name)
	}
	if topic.ID.Known() {
		f.ids[name] = topic.ID
	}
	return nil
}

// noteShrunk is told that a topic has vanished, or has lost partitions or its latest offsets. Without topic ids, that is
// the only sign of a re-creation. A mirror acts on it, since reading again doubles nothing. The result says if it did.
func (c *Claim) noteShrunk(topic string) bool {
	f := c.feed
	if !f.options.Mirrors || c.ids[topic].Known() {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.noteRecreated(topic)
	return true
}

// hasShrunk reports whether a topic is gone, or has fewer partitions than the claim found.
func (c *Claim) hasShrunk(topic cluster.Topic) bool {
	return topic.Missing() || topic.Err == nil && len(topic.Partitions) < c.counts[topic.Name]
}

// noteRecreated has the next claim read a topic from its beginning. The lock is held.
func (f *Feed) noteRecreated(topic string) {
	f.recreated[topic], f.firstCounts[topic] = true, 0
	f.forgetPositions(topic)
}

// forgetPositions drops all that the feed knows of places in a topic that was deleted. The lock is held.
func (f *Feed) forgetPositions(topic string) {
	for p := range f.kept {
		if p.Topic == topic {
			f.outdated[p] = true
			delete(f.kept, p)
		}
	}
	inTopic := func(p work.Partition, _ work.Position) bool { return p.Topic == topic }
	maps.DeleteFunc(f.progress, inTopic)
	maps.DeleteFunc(f.unsaved, inTopic)
}

// trusts reports whether an offset that was stored with this topic id belongs to the topic that the claim reads.
func (c *Claim) trusts(p work.Partition, id cluster.TopicID) bool {
	f := c.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	if !id.Known() && f.outdated[p] || id.Differs(c.ids[p.Topic]) {
		f.recreated[p.Topic], f.firstCounts[p.Topic] = true, 0
		return false
	}
	return true
}

// announceRecreated applies -AOR to re-created topics among partitions that have no
// position. Their first count is 0, so that all of them are read from the beginning.
func (f *Feed) announceRecreated(unplaced []work.Partition) error {
	for _, topic := range logpos.TopicNames(unplaced) {
		if !f.isRecreated(topic) {
			continue
		}
		if f.settings.Reset != commands.ResetNone {
			f.pool.Log.Warn("topic " + topic + " was deleted and created again; reading the new one from its beginning")
			continue
		}
		hint := "use -AOR earliest, or choose a place in the new topic with `offsets set`"
		if f.options.Store != nil {
			hint = "use -AOR earliest, or store an offset in the new topic, without the old one's epoch and topic_id"
		}
		err := fmt.Errorf("topic %s was deleted and created again, and -AOR is none", topic)
		return fault.Mark(fault.NeedsPerson, fault.Hint(err, "%s", hint))
	}
	return nil
}

func (f *Feed) isRecreated(topic string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.recreated[topic]
}

// Supersede ends a claim, one of whose topics was deleted. Successor is what has that name now, and may be missing.
//
// Commits then leave out the offsets that Kafka would refuse, and without an offset nothing
// checks the member's generation. So the coordinator is asked first. If the partitions are
// still this member's after the deletion, no other can have done the same work.
func (c *Claim) Supersede(ctx context.Context, successor cluster.Topic) {
	defer c.revoke()
	if c.assignment != nil && !c.assignment.Confirm(ctx) {
		return
	}
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
	c.successors[successor.Name] = len(successor.Partitions)
}

// NoticeGone supersedes the topics of partitions that a request has found deleted. It reports whether err says so.
func (c *Claim) NoticeGone(ctx context.Context, err error) bool {
	gone, ok := errors.AsType[*cluster.GoneError](err)
	if !ok {
		return false
	}
	for _, topic := range gone.Topics {
		c.Supersede(ctx, topic)
	}
	return true
}

// IsSuperseded reports whether the topic of p is known to be deleted.
func (c *Claim) IsSuperseded(p work.Partition) bool {
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
	_, superseded := c.successors[p.Topic]
	return superseded
}

// DropOutdated removes the offsets in deleted topics that must not be stored: those
// that Kafka has no partition for, and those that would replace a later claim's.
// The others are worth storing, since their id tells the next run what has happened.
func (c *Claim) DropOutdated(offsets work.Offsets) {
	f := c.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(offsets, func(p work.Partition, _ work.Position) bool {
		count, superseded := c.successors[p.Topic]
		return f.gone[p.Topic] || f.deleted[c.ids[p.Topic]] || superseded && int(p.Index) >= count
	})
}

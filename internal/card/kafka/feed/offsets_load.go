package feed

import (
	"context"

	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/work"
)

// load returns the stored offsets of partitions, leaving out those that belong to a deleted topic. It also learns how
// many partitions each topic had when the group began to read it.
func (c *Claim) load(ctx context.Context, partitions []work.Partition, counts map[string]int) (work.Offsets, error) {
	f := c.feed
	if f.options.Store != nil {
		return c.loadFromStore(ctx, partitions)
	}
	stored := work.Offsets{}
	if f.settings.Group == "" || len(partitions) == 0 {
		return stored, nil
	}
	entries, err := group.Load(ctx, f.cluster, f.settings.Group, partitions, true)
	if err != nil {
		return nil, err
	}
	for p, entry := range entries {
		note := group.ParseNote(entry.Note, c.clusterID)
		c.noteTrail(p, note.Files)
		if c.trusts(p, note.Topic) {
			stored[p] = entry.Position
		}
	}
	c.addBookmarks(stored, partitions)
	if all := everyPartition(counts); len(entries) < len(partitions) && len(all) > len(partitions) {
		if entries, err = group.Load(ctx, f.cluster, f.settings.Group, all, false); err != nil {
			return nil, err
		}
	}
	for p, entry := range entries {
		if note := group.ParseNote(entry.Note, c.clusterID); c.trusts(p, note.Topic) && note.FirstCount != group.NoCount {
			f.noteFirstCounts(map[string]int{p.Topic: note.FirstCount}, true)
		}
	}
	return stored, nil
}

// loadFromStore is load for a feed with a Store, which keeps no partition counts. It needs none, because one process
// stores all its starting positions together. So in a topic that is read whole, any partition after the last stored one
// has been added since.
func (c *Claim) loadFromStore(ctx context.Context, partitions []work.Partition) (work.Offsets, error) {
	f := c.feed
	f.storing.Lock()
	found, err := f.options.Store.Load(ctx, partitions)
	f.storing.Unlock()
	if err != nil {
		return nil, err
	}
	loaded, ids, err := SplitTopicIDs(found)
	if err != nil {
		return nil, err
	}
	c.expires = !f.options.StoreLasts // a user's store may be a KafkaStore, or wrap one
	stored, counts := work.Offsets{}, map[string]int{}
	for p, position := range loaded {
		c.noteTrail(p, found[p].Files)
		if !c.trusts(p, ids[p]) {
			continue
		}
		stored[p], counts[p.Topic] = position, max(counts[p.Topic], int(p.Index)+1)
		if !c.expires && ids[p] != c.ids[p.Topic] { // elsewhere the refresh adds the id
			c.unidentified = append(c.unidentified, p)
		}
	}
	for _, topic := range f.settings.Topics {
		if topic.Partition >= 0 {
			delete(counts, topic.Name)
		}
	}
	f.noteFirstCounts(counts, true)
	return stored, nil
}

// noteFirstCounts records the partition count of each topic that has none yet. If earlier is true, a lower count also
// replaces a recorded one.
func (f *Feed) noteFirstCounts(counts map[string]int, earlier bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for topic, count := range counts {
		if known, ok := f.firstCounts[topic]; !ok || earlier && count < known {
			f.firstCounts[topic] = count
		}
	}
}

func (f *Feed) firstCount(topic string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.firstCounts[topic]
}

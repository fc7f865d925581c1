package feed

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// errStoreAndCopy refuses a work.Positioner beside a Store, which has no note to tell a reset from a crash.
var errStoreAndCopy = fault.Refuse("a table is written exactly once only from offsets that a group keeps in Kafka",
	"give input 1 a -GID, and leave the watch's offsets at kafka")

// positioner returns the output that keeps a copy of the offsets, or nil.
func (f *Feed) positioner() work.Positioner {
	for _, r := range f.resumers {
		if positioner, ok := r.(work.Positioner); ok {
			return positioner
		}
	}
	return nil
}

// position has the positioner compare its copy with the group's offsets. It returns where it
// would have the partitions start, and what the group held meanwhile.
func (c *Claim) position(ctx context.Context, partitions []work.Partition) (starts work.Offsets, stored map[work.Partition]work.StoredOffset, err error) {
	f := c.feed
	switch {
	case f.options.Store != nil:
		return nil, nil, errStoreAndCopy
	case len(partitions) == 0:
		return work.Offsets{}, nil, nil
	}
	gain := work.Gain{Reader: c.readerName(), Partitions: partitions, TopicIDs: map[string]string{}, HowToMove: f.howToMove}
	for topic, id := range c.ids {
		gain.TopicIDs[topic] = id.String()
	}
	gain.Load = func(ctx context.Context) (map[work.Partition]work.StoredOffset, error) {
		entries, err := group.Load(ctx, f.cluster, f.settings.Group, partitions, true)
		stored = map[work.Partition]work.StoredOffset{}
		for p, entry := range entries {
			if note := group.ParseNote(entry.Note, c.clusterID); c.trusts(p, note.Topic) {
				stored[p] = work.StoredOffset{Position: entry.Position, Copied: note.Copied}
			}
		}
		return stored, fault.Default(fault.SourceDown, err)
	}
	starts, err = f.positioner().Position(ctx, gain)
	return starts, stored, err
}

// placeWithCopy is place for a feed that has a positioner. Partitions that are carried stay as that knows them.
func (c *Claim) placeWithCopy(ctx context.Context, partitions []work.Partition, loaded, carried work.Offsets) (starts, ends work.Offsets, err error) {
	gained := slices.DeleteFunc(slices.Clone(partitions), func(p work.Partition) bool {
		_, held := carried[p]
		return held
	})
	agreed, stored, err := c.position(ctx, gained)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range gained {
		delete(loaded, p)
		if offset, ok := stored[p]; ok {
			loaded[p] = offset.Position
		}
	}
	c.feed.noteStored(loaded)
	maps.Copy(loaded, agreed)
	starts, ends, err = c.place(ctx, partitions, loaded, carried)
	if err != nil {
		return nil, nil, err
	}

	moved, unnoted := work.Offsets{}, work.Offsets{}
	for p, start := range starts {
		reached, held := carried[p]
		position, known := agreed[p]
		switch {
		case held && start.Offset < reached.Offset:
			return nil, nil, fault.Hint(fault.New(fault.SourceDown, "%s has lost messages that were read and not yet committed", p), "run again")
		case held:
		case !known || start.Offset != position.Offset:
			moved[p], unnoted[p] = start, start
		case !stored[p].Copied || stored[p].Offset != start.Offset:
			unnoted[p] = start
		}
	}
	if err := c.moveCopy(ctx, moved); err != nil {
		return nil, nil, err
	}
	c.copied = true
	return starts, ends, c.storeStarts(ctx, unnoted)
}

// moveCopy takes the way of a person's reset, so that a crash at any point leaves the group and the copy in accord.
func (c *Claim) moveCopy(ctx context.Context, to work.Offsets) error {
	if err := c.storeStarts(ctx, to); err != nil {
		return err
	}
	agreed, _, err := c.position(ctx, logpos.Sorted(to))
	if err == nil && !maps.EqualFunc(agreed, to, func(a, b work.Position) bool { return a.Offset == b.Offset }) {
		return c.noticeRebalance(fault.ErrRebalanced)
	}
	return err
}

func (f *Feed) howToMove(to work.Offsets) string {
	var places []string
	for _, p := range logpos.Sorted(to) {
		places = append(places, fault.ShortPlace(p.Topic, p.Index, to[p].Offset))
	}
	return fmt.Sprintf("kafka-adapter offsets set -SRV %s -GID %s -TP %s --execute", f.settings.Connection.Servers, f.settings.Group, strings.Join(places, " "))
}

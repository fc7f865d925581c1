package feed

import (
	"context"
	"maps"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// Ownership is zero unless the feed is input 1 of a map that only one process may work on.
type Ownership struct {
	// Member has been elected that one. The feed claims through it.
	Member *group.Member
	Keeper Keeper
}

// Keeper keeps a map's state, and with it a copy of the feed's offsets that does not expire.
type Keeper interface {
	// Place is noted beside each offset.
	Place() card.StatePlace
	// Bookmarks returns the copies that have committed.
	Bookmarks() Bookmarks
	// Reread returns them as they are stored now, since this process may have stalled after it loaded them.
	Reread(ctx context.Context) (Bookmarks, error)
	// Moving gives it those of the commit that is being tried.
	Moving(to Bookmarks)
}

// Bookmark is a Keeper's copy of an offset.
type Bookmark struct {
	work.Position
	Topic cluster.TopicID
	// Group is the one that the offset was committed in.
	Group string
}

// Bookmarks holds one for each of some partitions.
type Bookmarks = map[work.Partition]Bookmark

// addBookmarks fills in the offsets that the group lacks, and those that it has from before
// the map last read under another -GID. Otherwise the group's offset wins, since a person may have moved it.
func (c *Claim) addBookmarks(stored work.Offsets, partitions []work.Partition) {
	f := c.feed
	if f.options.Keeper == nil {
		return
	}
	bookmarks := f.options.Keeper.Bookmarks()
	for _, p := range partitions {
		bookmark, kept := bookmarks[p]
		position, known := stored[p]
		if kept && (!known || bookmark.Group != f.settings.Group && bookmark.Offset > position.Offset) && c.trusts(p, bookmark.Topic) {
			stored[p] = bookmark.Position
		}
	}
	// A partition after the last bookmark has been added since, so -AOR latest must not pass over it.
	counts := map[string]int{}
	for p := range bookmarks {
		counts[p.Topic] = max(counts[p.Topic], int(p.Index)+1)
	}
	f.noteFirstCounts(counts, true)
}

// stateName returns a work.Takeover's State.
func (c *Claim) stateName() string {
	if c.feed.options.Keeper == nil {
		return ""
	}
	place := c.feed.options.Keeper.Place()
	return place.Name + ":" + place.ID
}

// aborted is a work.Takeover's Aborted. Each commit moves the bookmarks of its partitions, and no person does.
func (c *Claim) aborted(ctx context.Context, p work.Partition, from, to int64) (bool, error) {
	f := c.feed
	behind := func(bookmarks Bookmarks) bool {
		return bookmarks[p].Offset < to && !bookmarks[p].Topic.Differs(c.ids[p.Topic])
	}
	if int(p.Index) >= c.counts[p.Topic] || f.isRecreated(p.Topic) || !behind(f.options.Keeper.Bookmarks()) {
		return false, nil
	}
	stored, err := f.options.Keeper.Reread(ctx)
	if err != nil || !behind(stored) {
		return false, err
	}
	beginnings, err := f.cluster.ListOffsets(ctx, []work.Partition{p}, cluster.Earliest, false)
	return err == nil && beginnings[p].Offset <= from, fault.Default(fault.SourceDown, err)
}

// moveBookmarks tells the Keeper of a commit's offsets, and of those of idle partitions that it has no true copy of.
func (c *Claim) moveBookmarks(offsets work.Offsets) {
	keeper := c.feed.options.Keeper
	if keeper == nil {
		return
	}
	all := c.lastStored(c.Starts)
	maps.Copy(all, offsets)
	c.DropOutdated(all)
	from, to := keeper.Bookmarks(), Bookmarks{}
	for p, position := range all {
		bookmark := Bookmark{Position: position, Topic: c.ids[p.Topic], Group: c.feed.settings.Group}
		if bookmark != from[p] {
			to[p] = bookmark
		}
	}
	keeper.Moving(to)
}

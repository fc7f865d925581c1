package feed

import (
	"maps"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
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

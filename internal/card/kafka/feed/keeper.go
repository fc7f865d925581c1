package feed

import (
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/work"
)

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
func (c *Claim) addBookmarks(stored work.Offsets, partitions []work.Partition, counts map[string]int) {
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
	// A partition that has no offset anywhere may have been added since, so -AOR latest must not pass over it.
	for p := range bookmarks {
		if counts[p.Topic] > 0 {
			f.noteFirstCounts(map[string]int{p.Topic: 0}, true)
		}
	}
}

// moveBookmarks tells the Keeper of a commit's offsets.
func (c *Claim) moveBookmarks(offsets work.Offsets) {
	keeper := c.feed.options.Keeper
	if keeper == nil {
		return
	}
	to := make(Bookmarks, len(offsets))
	for p, position := range offsets {
		to[p] = Bookmark{Position: position, Topic: c.ids[p.Topic], Group: c.feed.settings.Group}
	}
	keeper.Moving(to)
}

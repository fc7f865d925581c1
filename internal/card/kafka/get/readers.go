package get

import (
	"errors"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/work"
)

// maxFetching is how many of a caller's readers may hold messages read ahead.
const maxFetching = 8

// Readers are the readers of GETs that each go on where the last like it
// ended. Only the latest few keep their buffers and connections. The zero
// value is empty, and it serves one goroutine at a time.
type Readers struct {
	byLastUse []*Reader // the latest first
}

// Find returns the first reader that matches, or nil.
func (rs *Readers) Find(match func(*Reader) bool) *Reader {
	if i := slices.IndexFunc(rs.byLastUse, match); i >= 0 {
		return rs.byLastUse[i]
	}
	return nil
}

// Use adds r if it is new, and makes it the latest. No reader may be in the
// middle of a GET, and none of their messages still in use.
func (rs *Readers) Use(r *Reader) {
	if len(rs.byLastUse) > 0 && rs.byLastUse[0] == r {
		return
	}
	all := slices.Insert(slices.DeleteFunc(rs.byLastUse, func(other *Reader) bool { return other == r }), 0, r)
	if len(all) > maxFetching {
		oldest := all[maxFetching]
		oldest.rest()
		if !slices.ContainsFunc(all[:maxFetching], func(other *Reader) bool { return other.feed.Cluster() == oldest.feed.Cluster() }) {
			oldest.feed.Cluster().CloseIdle()
		}
	}
	if len(all) > conn.MaxUnused {
		all = all[:conn.MaxUnused+len(slices.DeleteFunc(all[conn.MaxUnused:], (*Reader).closeIfStored))]
	}
	rs.byLastUse = all
}

// Close closes all the readers.
func (rs *Readers) Close() (err error) {
	for _, r := range rs.byLastUse {
		err = errors.Join(err, r.Close())
	}
	rs.byLastUse = nil
	return err
}

// Settings returns the settings of the latest GET.
func (r *Reader) Settings() *commands.Consumer { return r.settings }

// rest drops the messages that were fetched ahead. It keeps the position, so that Next can read on from there.
func (r *Reader) rest() {
	if r.holding && r.feed.Grouped() {
		return // it could not read on through a rebalance without its fetcher
	}
	r.stopReading()
	r.one[0], r.logical, r.copier = header.Message{}, nil, work.Copier{}
}

// closeIfStored closes a reader if a new one would go on from the same place,
// because the group has all its progress.
func (r *Reader) closeIfStored() bool {
	// A reader that was told where to start would start there again.
	unforced := *r.settings
	unforced.CommitGiven = false
	if r.holding || !unforced.Commits() || r.feed.HasUnsaved() {
		return false
	}
	if _, moved := r.Progress(); len(moved) > 0 {
		return false
	}
	_ = r.Close() // only a last commit can fail, and none is due
	r.claim = nil // a unit may still list it, after a GET that found nothing
	return true
}

package work

import (
	"errors"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/header"
)

// maxFetching is how many of a caller's sources may hold messages read ahead.
const maxFetching = 8

// Sources are the sources of GETs that each go on where the last like it
// ended. Only the latest few keep their buffers and connections. The zero
// value is empty, and it serves one goroutine at a time.
type Sources struct {
	byLastUse []*Source // the latest first
}

// Find returns the first source that matches, or nil.
func (ss *Sources) Find(match func(*Source) bool) *Source {
	if i := slices.IndexFunc(ss.byLastUse, match); i >= 0 {
		return ss.byLastUse[i]
	}
	return nil
}

// Use adds s if it is new, and makes it the latest. No source may be in the
// middle of a GET, and none of their messages still in use.
func (ss *Sources) Use(s *Source) {
	if len(ss.byLastUse) > 0 && ss.byLastUse[0] == s {
		return
	}
	all := slices.Insert(slices.DeleteFunc(ss.byLastUse, func(other *Source) bool { return other == s }), 0, s)
	if len(all) > maxFetching {
		oldest := all[maxFetching]
		oldest.rest()
		if !slices.ContainsFunc(all[:maxFetching], func(other *Source) bool { return other.feed.cluster == oldest.feed.cluster }) {
			oldest.feed.cluster.CloseIdle()
		}
	}
	if len(all) > maxUnused {
		all = all[:maxUnused+len(slices.DeleteFunc(all[maxUnused:], (*Source).closeIfStored))]
	}
	ss.byLastUse = all
}

// Close closes all the sources.
func (ss *Sources) Close() (err error) {
	for _, s := range ss.byLastUse {
		err = errors.Join(err, s.Close())
	}
	ss.byLastUse = nil
	return err
}

// Settings returns the settings of the latest GET.
func (s *Source) Settings() *commands.Consumer { return s.settings }

// rest drops what was read ahead and keeps the position, from which Next reads on.
func (s *Source) rest() {
	if s.holding && s.feed.grouped {
		return // it could not read on through a rebalance without its fetcher
	}
	s.stopReading()
	s.one[0], s.logical = header.Message{}, logical{}
}

// closeIfStored closes a source if a new one would go on from the same place,
// because the group has all its progress.
func (s *Source) closeIfStored() bool {
	// A source that was told where to start would start there again.
	unforced := *s.settings
	unforced.CommitGiven = false
	if s.holding || !Commits(&unforced) || len(s.feed.unsaved) > 0 {
		return false
	}
	if _, moved := s.progress(); len(moved) > 0 {
		return false
	}
	_ = s.Close() // only a last commit can fail, and none is due
	s.claim = nil // a unit may still list it, after a GET that found nothing
	return true
}

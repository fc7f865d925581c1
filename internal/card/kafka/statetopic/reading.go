package statetopic

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/state"
	"kafka-adapter/internal/work"
)

// reading is one pass through the topic.
type reading struct {
	store     *state.Store
	positions feed.Bookmarks
	notes     map[string]bool
	// unreadable holds the failures of records that no later one has replaced.
	unreadable map[string]error
}

func (t *Topic) newReading() *reading {
	t.env.State.Reset()
	return &reading{store: t.env.State, positions: feed.Bookmarks{}, notes: map[string]bool{}, unreadable: map[string]error{}}
}

func (r *reading) visit(m *header.Message) error {
	own, err := r.loadOwn(m.Key, m.Value)
	if !own {
		err = r.store.Load(m.Key, m.Value)
	}
	if err != nil {
		r.unreadable[string(m.Key)] = err
	} else if len(r.unreadable) > 0 {
		delete(r.unreadable, string(m.Key))
	}
	return nil
}

func (t *Topic) finish(r *reading) error {
	if len(r.unreadable) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(r.unreadable)))
		err := fault.New(fault.SourceDown, "topic %s: %w", t.register.Topic, r.unreadable[first])
		return fault.Mark(fault.NeedsPerson, fault.Hint(err, "put a record with that key again, or a tombstone"))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.positions = r.positions
	return nil
}

// checkNotes refuses an owner that lacks a note which the topic names. Its predecessor may have committed
// rows that are still hidden in some other folder. It returns the notes that the topic does not name yet.
func (r *reading) checkNotes(resumers []work.Resumer) (unnamed []string, err error) {
	byName := map[string][]string{}
	for _, resumer := range resumers {
		if lasting, ok := resumer.(card.Lasting); ok && lasting.LastingNote() != "" {
			path := lasting.LastingNote()
			byName[filepath.Base(path)] = append(byName[filepath.Base(path)], path)
		}
	}
	for name, paths := range byName {
		switch {
		case !r.notes[name]:
			unnamed = append(unnamed, paths[0])
		case !slices.ContainsFunc(paths, exists):
			err := fault.New(fault.TargetDown, "the state names the note %s, which is missing, so rows that were committed may lie hidden in another folder", paths[0])
			return nil, fault.Mark(fault.NeedsPerson, fault.Hint(err,
				"give every launcher the same folder; if it has moved, move its hidden files too; if it is lost, put a tombstone for the key %s%s", notePrefix, name))
		}
	}
	return unnamed, nil
}

// exists leaves any other failure to the output, which reports it.
func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

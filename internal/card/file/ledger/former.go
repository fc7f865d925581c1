package ledger

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// A note is named after its output's path. If that path changes after a crash, no card leads to the
// old note, and its rows would stay hidden. So a takeover also looks at the other notes in the folder.
// It leaves their owners as they are, since a launcher that still has the old path may be running.

// Among tells the output how to recognise the other outputs of its map, which look after their own notes. Call it before Resume.
func (o *Writer) Among(inMap func(*Writer) bool) { o.inMap = inMap }

// finishNeighbours settles what the input of a takeover, or a writer that has died, has left unfinished under other names in this folder.
func (o *Writer) finishNeighbours(ctx context.Context, t work.Takeover) error {
	entries, err := os.ReadDir(filepath.Dir(o.path))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil // a folder for uploads may take files and not list them
	}
	if err != nil {
		return o.failure(err)
	}
	for _, entry := range entries {
		former := formerWithNote(filepath.Dir(o.path), entry.Name(), o.options.Warn)
		switch {
		case former == nil || former.Same(o) || o.inMap != nil && o.inMap(former):
		case former.awaits(t):
			if err := former.finish(ctx, t); err != nil {
				return err
			}
		case former.orphaned():
			former.report(former.publishOrphans(ctx, t)) // its input may be another map's, so it stops nothing
		}
	}
	return nil
}

// finish settles a former output for the input that was written to it.
func (o *Writer) finish(ctx context.Context, t work.Takeover) error {
	err := o.recover(ctx, t, o.seal)
	if fault.Classify(err) == fault.NeedsPerson {
		return o.errUnfinished(err)
	}
	return err
}

func (o *Writer) errUnfinished(cause error) error {
	return fault.Mark(fault.NeedsPerson, fault.Hint(
		fault.New(fault.TargetDown, "this input was written to %s before, and rows there are unfinished: %s", o.name, cause.Error()),
		"run the map once as it was, with its earlier path, and stop it cleanly"))
}

// formerWithNote returns the output whose note has this name, or nil if no note has such a name.
func formerWithNote(folder, name string, warn func(text string)) *Writer {
	stem, hidden := strings.CutPrefix(name, ".")
	stem, isNote := strings.CutSuffix(stem, ".note")
	if !hidden || !isNote {
		return nil
	}
	options := Options{Warn: warn}
	stem, rolled := strings.CutSuffix(stem, ".roll")
	if rolled {
		options.Roll = Limits{Records: 1} // any will do, since it takes no records
	}
	other := New(filepath.Join(folder, stem), options)
	other.former = true
	if filepath.Base(other.beside("note")) != name {
		return nil
	}
	return other
}

// awaits reports whether the note has unfinished rows of a takeover's input. It needs no lock, as a note is replaced in one step.
func (o *Writer) awaits(t work.Takeover) bool {
	n, err := readNote(o.beside("note"))
	if err != nil || n == nil {
		return false // it may be another user's, and its own map reports any damage
	}
	if slices.ContainsFunc(n.Doubts, func(d doubt) bool { return d.concerns(t) }) {
		return true
	}
	if o.rolls() {
		return len(n.Files) > 0 && n.hasOwnerFor(t)
	}
	return exists(o.beside("tail")) && n.hasOwnerFor(t)
}

func (d doubt) concerns(t work.Takeover) bool {
	if t.Files != nil {
		return readsFolderOf(t, d.Reader)
	}
	return (d.Reader == t.Reader || d.sharesState(t)) && slices.ContainsFunc(d.Moves, func(m move) bool { return has(t.Starts, m) })
}

// hasOwnerFor reports whether some writer has not given up what a takeover gains.
func (n *note) hasOwnerFor(t work.Takeover) bool {
	for p := range t.Starts {
		owner := n.Owners[t.Reader][p.String()]
		reader, noted := n.FolderReaders[owner] // an earlier release noted none
		if owner != "" && (!noted || readsFolderOf(t, reader)) {
			return true
		}
	}
	return false
}

func readsFolderOf(t work.Takeover, reader string) bool {
	return reader == t.Predecessor || reader == t.Files.Reader()
}

// noteFolderReader adds this writer's reader, and drops those of writers that are no longer among the owners of folders.
func (o *Writer) noteFolderReader(owners map[string]string) {
	readers := map[string]string{}
	for _, owner := range owners {
		if reader, noted := o.note.FolderReaders[owner]; noted {
			readers[owner] = reader
		}
	}
	readers[o.id] = o.reader
	o.note.FolderReaders = readers
}

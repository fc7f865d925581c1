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
		if err := o.finishNeighbour(ctx, t, entry.Name()); err != nil {
			return err
		}
	}
	return nil
}

func (o *Writer) finishNeighbour(ctx context.Context, t work.Takeover, name string) error {
	folder := filepath.Dir(o.path)
	if note := noteOfPart(name); note != "" && !exists(filepath.Join(folder, note)) {
		return o.failure(errLostItsNote(filepath.Join(folder, name)))
	}
	former := formerWithNote(folder, name, o.options.Warn)
	switch {
	case former == nil || former.Same(o) || o.inMap != nil && o.inMap(former):
	case former.awaits(t):
		return former.finish(ctx, t)
	case former.hasOrphans():
		former.options.Map = o.options.Map
		return former.finishOrphans(ctx, t)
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
	return d.sharesReader(t) && (t.Files != nil || slices.ContainsFunc(d.Moves, func(m move) bool { return has(t.Starts, m) }))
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

package ledger

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// An input stores a trail with its progress: the keys of the files that it was written to, with commas
// between them. So its next owner finds their notes, even if its map has other folders by then, or no files at all.

// maxTrail leaves room in an offset's metadata, of which a broker takes 4096 bytes by default.
const maxTrail = 3000

// rolledKeyEnd ends the Key of a series.
const rolledKeyEnd = ".roll.lock"

// Trail returns the trail to the files among some outputs. It has no spaces. It leaves out a series that has
// no note yet, so that a trail which leads to none shows a loss. So ask again after Resume or StartNotes.
func Trail(outputs []work.Resumer, warn func(text string)) string {
	var keys []string
	for _, rolled := range []bool{true, false} { // rolled files first, as only they hide committed rows
		for _, o := range ledgers(outputs) {
			if o.rolls() != rolled || rolled && !exists(o.beside("note")) {
				continue
			}
			key := strings.ReplaceAll(url.QueryEscape(o.Key()), "%2F", "/")
			if len(strings.Join(keys, ","))+len(key) >= maxTrail {
				warn(fmt.Sprintf("the paths of the output files are over %d bytes together; stop cleanly before you change the folder of %s", maxTrail, o.name))
				continue
			}
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ",")
}

// StartNotes gives each series among some outputs a note, as Resume does. Call it after FinishFormer.
func StartNotes(ctx context.Context, outputs []work.Resumer) error {
	for _, o := range ledgers(outputs) {
		if !o.rolls() || exists(o.beside("note")) {
			continue
		}
		if err := o.acquire(ctx); err != nil {
			return err
		}
		o.used = true
		o.release()
	}
	return nil
}

// KeysOf returns the keys in some trails, each once.
func KeysOf(trails ...string) (keys []string) {
	for _, trail := range trails {
		for escaped := range strings.SplitSeq(trail, ",") {
			key, err := url.QueryUnescape(escaped)
			if err == nil && key != "" && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func ledgers(outputs []work.Resumer) (found []*Writer) {
	for _, output := range outputs {
		if o, ok := output.(*Writer); ok {
			found = append(found, o)
		}
	}
	return found
}

// FinishFormer settles what the input of a takeover has left in the files with these keys, but for those that are still among its
// outputs. It warns of a series whose note is out of reach. Call it before their Resume, and keep the stored keys until it has succeeded.
func FinishFormer(ctx context.Context, t work.Takeover, keys []string, outputs []work.Resumer, warn func(text string)) error {
	for _, key := range keys {
		if former := formerWithKey(key, warn); former != nil {
			if err := former.finishFor(ctx, t, ledgers(outputs)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *Writer) finishFor(ctx context.Context, t work.Takeover, current []*Writer) error {
	n, err := readNote(o.beside("note"))
	switch {
	case n == nil && err == nil:
		// It may have moved with its hidden files to the folder of a current output, which finds it there.
		if !slices.ContainsFunc(current, o.hasMovedTo) {
			o.warnOutOfReach("is missing")
		}
	case slices.ContainsFunc(current, o.Same):
	case fault.Classify(err) == fault.NeedsPerson:
		return o.errUnfinished(err)
	case err != nil:
		o.warnOutOfReach(fmt.Sprintf("cannot be read (%v)", err))
	case slices.ContainsFunc(current, func(heir *Writer) bool { return heir.inherits(o, n, t) }):
	case o.awaits(t) || o.rolls() && len(n.Files) > 0:
		return o.finish(ctx, t)
	}
	return nil
}

func (o *Writer) hasMovedTo(heir *Writer) bool {
	return exists(filepath.Join(filepath.Dir(heir.path), filepath.Base(o.beside("note"))))
}

// warnOutOfReach does not refuse. A stored position does not tell whether a file was left open, so a disk that is
// not mounted looks like a folder that was removed after a clean stop, or like the disk of another member of the group.
func (o *Writer) warnOutOfReach(state string) {
	if !o.rolls() {
		return // a clean stop removes the note of an appended file, which hides no rows
	}
	o.warn("this input was written there before, and the note %s; if that writer was killed, committed rows may lie hidden in %s: "+
		"to publish them, run the map once with that path where that folder is", state, o.beside("*.part"))
}

// formerWithKey returns nil for the key of anything but a file.
func formerWithKey(key string, warn func(text string)) *Writer {
	folder, name := filepath.Split(key)
	if !filepath.IsAbs(folder) {
		return nil
	}
	if stem, rolled := strings.CutSuffix(name, rolledKeyEnd); rolled {
		return formerWithNote(folder, stem+".roll.note", warn)
	}
	return formerWithNote(folder, "."+name+".note", warn)
}

// inherits reports whether a former output's hidden files were copied to this one, which then
// settles them. To settle a copy in both places would double its rows.
func (o *Writer) inherits(former *Writer, theirs *note, t work.Takeover) bool {
	if filepath.Base(o.beside("note")) != filepath.Base(former.beside("note")) {
		return false
	}
	ours, _ := readNote(o.beside("note")) // Resume reports any damage
	if ours == nil {
		return false
	}
	for p := range t.Starts {
		if owner := theirs.Owners[t.Reader][p.String()]; owner != "" && owner == ours.Owners[t.Reader][p.String()] {
			return true
		}
	}
	return false
}

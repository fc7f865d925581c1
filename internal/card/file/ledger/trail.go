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

// Trail returns the trail to the files among some outputs. It has no spaces.
func Trail(outputs []work.Resumer, warn func(text string)) string {
	var keys []string
	for _, rolled := range []bool{true, false} { // rolled files first, as only they hide committed rows
		for _, o := range ledgers(outputs) {
			if o.rolls() != rolled {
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

// FinishFormer settles what the input of a takeover has left in the files with these keys, but for those
// that are still among its outputs. Call it before their Resume, and keep the stored keys until it has succeeded.
func FinishFormer(ctx context.Context, t work.Takeover, keys []string, outputs []work.Resumer, warn func(text string)) error {
	current := ledgers(outputs)
	for _, key := range keys {
		former := formerWithKey(key, warn)
		if former == nil || slices.ContainsFunc(current, former.Same) {
			continue
		}
		n, err := readNote(former.beside("note"))
		switch {
		case slices.ContainsFunc(current, func(o *Writer) bool { return o.inherits(former, n, t) }):
		case fault.Classify(err) == fault.NeedsPerson:
			return former.errUnfinished(err)
		case err != nil || n == nil:
			former.warnUnreachable(err)
		case former.awaits(t) || former.rolls() && len(n.Files) > 0:
			if err := former.finish(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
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

// inherits reports whether a former output's hidden files were moved or copied to this one, which then
// settles them. To settle a copy in both places would double its rows. The former's note may be nil.
func (o *Writer) inherits(former *Writer, theirs *note, t work.Takeover) bool {
	if filepath.Base(o.beside("note")) != filepath.Base(former.beside("note")) {
		return false
	}
	ours, _ := readNote(o.beside("note")) // Resume reports any damage
	if ours == nil || theirs == nil {
		return ours != nil
	}
	for p := range t.Starts {
		if owner := theirs.Owners[t.Reader][p.String()]; owner != "" && owner == ours.Owners[t.Reader][p.String()] {
			return true
		}
	}
	return false
}

// warnUnreachable does not refuse, since a folder that was removed after a clean stop looks the same.
func (o *Writer) warnUnreachable(cause error) {
	if !o.rolls() {
		return // a clean stop removes its note
	}
	state := "is not on this machine"
	if cause != nil {
		state = fmt.Sprintf("cannot be read (%v)", cause)
	}
	o.warn("this input was written there before, and the note %s; unless that writer stopped cleanly, rows are hidden there: "+
		"run the map once with that path, where its folder is", state)
}

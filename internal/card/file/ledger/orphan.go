package ledger

import (
	"context"
	"os"

	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// A map whose group changes with its path has no stored progress to lead it to the former note. But a series
// whose writers have all died can be closed by anybody, since their successor would close it too.

// showLife has a writer of rolled files share a lock until it closes or dies. The output's own lock is held.
func (o *Writer) showLife() error {
	if !o.rolls() || o.former || o.live != nil {
		return nil
	}
	live := safefile.NewLock(o.beside("live"), 0o666)
	if err := live.RLock(); err != nil { // orphaned holds it up only for a moment
		return err
	}
	o.live = live
	return nil
}

func (o *Writer) endLife() {
	if o.live != nil {
		_ = o.live.Unlock() // it closes the file, which lets go in any case
		o.live = nil
	}
}

// orphaned reports whether none of a series' writers lives.
func (o *Writer) orphaned() bool {
	live := safefile.NewLock(o.beside("live"), 0o666)
	free, _ := live.TryLock() // another user's writer may well live
	_ = live.Unlock()
	return free
}

// removeSignOfLife tidies up after a series that has nothing hidden. The output's own lock is held.
func (o *Writer) removeSignOfLife() {
	if len(o.note.Files) == 0 && o.orphaned() {
		_ = os.Remove(o.beside("live")) // it does no harm if it stays
	}
}

// finishOrphans closes the open files of a series that is orphaned. Only their own input can judge rows in doubt.
// That may be another map's, so nothing but a doubt of this same map stops it.
func (o *Writer) finishOrphans(ctx context.Context, t work.Takeover) error {
	if err := o.acquire(ctx); err != nil {
		o.report(err)
		return nil
	}
	defer o.release()
	if !o.orphaned() {
		return nil
	}
	o.report(o.publishOrphans(t))
	if err := o.refuseEarlierInput(t); err != nil {
		return err
	}
	for _, d := range o.note.Doubts {
		if f := o.note.holder(d); f != nil {
			o.warn("a crash has left rows hidden in %s, which only %s can settle; if no map has that input and this path any longer, run one that has, and stop it cleanly",
				o.pathOf(f), d.Reader)
			break
		}
	}
	o.removeSignOfLife()
	return nil
}

func (o *Writer) publishOrphans(t work.Takeover) error {
	if t.Files != nil { // they may have been claimed under another pattern
		if err := o.judgeFiles(t.Files); err != nil {
			return err
		}
	}
	o.seal()
	return o.carryOut()
}

// hasOrphans reports whether a series has hidden files, and no writer that lives.
func (o *Writer) hasOrphans() bool {
	n, _ := readNote(o.beside("note")) // its own map reports any damage
	return o.rolls() && n != nil && len(n.Files) > 0 && o.orphaned()
}

// HasOrphans reports whether the output with this key has hidden rolled files, and no writer that lives.
func HasOrphans(key string) bool {
	o := formerWithKey(key, nil)
	return o != nil && o.hasOrphans()
}

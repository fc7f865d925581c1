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

// orphaned reports whether a series has had writers, and none of them lives.
func (o *Writer) orphaned() bool {
	if !o.rolls() || !exists(o.beside("live")) {
		return false
	}
	live := safefile.NewLock(o.beside("live"), 0o666)
	free, _ := live.TryLock() // another user's writer may well live
	_ = live.Unlock()
	return free
}

// removeSignOfLife spares later neighbours a look at a series that has nothing hidden. The output's own lock is held.
func (o *Writer) removeSignOfLife() {
	if len(o.note.Files) == 0 && o.orphaned() {
		_ = os.Remove(o.beside("live")) // it does no harm if it stays
	}
}

// publishOrphans closes the open files of a series that is orphaned. Only their own input can judge rows in doubt.
func (o *Writer) publishOrphans(ctx context.Context, t work.Takeover) error {
	if err := o.acquire(ctx); err != nil {
		return err
	}
	defer o.release()
	if !o.orphaned() {
		return nil
	}
	if t.Files != nil {
		o.judgeFiles(t.Files) // they may have been claimed under another pattern
	}
	o.seal()
	for _, step := range []func() error{o.save, o.cutVoid, o.publishSealed} {
		if err := step(); err != nil {
			return o.failure(err)
		}
	}
	if len(o.note.Doubts) > 0 && len(o.note.Files) > 0 {
		o.warn("a crash has left rows hidden in %s, which only %s can settle; if no map has that input and this path any longer, run one that has, and stop it cleanly",
			o.pathOf(o.note.Files[0]), o.note.Doubts[0].Reader)
	}
	o.removeSignOfLife()
	return nil
}

// HasOrphans reports whether the output with this key has hidden rolled files, and no writer that lives.
func HasOrphans(key string) bool {
	o := formerWithKey(key, nil)
	if o == nil || !o.orphaned() {
		return false
	}
	n, _ := readNote(o.beside("note")) // its own map reports any damage
	return n != nil && len(n.Files) > 0
}

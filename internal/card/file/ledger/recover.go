package ledger

import (
	"context"
	"slices"
	"time"

	"kafka-adapter/internal/work"
)

const (
	// abandonAfter is how long a doubt may hide rolled files while it waits for the owner of its partitions.
	abandonAfter = time.Hour
	// startGrace is how much later than this writer that owner may start, when both have been down.
	startGrace = 5 * time.Minute
)

// Resume implements work.Resumer.
func (o *Writer) Resume(ctx context.Context, t work.Takeover) error {
	// Its own rows come first, or two maps of one name could each wait for the other.
	if err := o.recover(ctx, t, func() { o.own(t) }); err != nil {
		return err
	}
	return o.finishNeighbours(ctx, t)
}

// recover judges the doubts, calls change, and then cuts and publishes what the note calls for.
func (o *Writer) recover(ctx context.Context, t work.Takeover, change func()) (err error) {
	if err := o.acquire(ctx); err != nil {
		return err
	}
	defer o.release()
	if t.Files != nil {
		err = o.judgeFiles(t.Files)
	} else {
		err = o.judgeOffsets(ctx, t)
	}
	if err != nil {
		return err
	}
	change()
	if err := o.carryOut(); err != nil {
		return err
	}
	return o.refuseEarlierInput(t)
}

// carryOut saves the note, and then cuts and publishes what it calls for.
func (o *Writer) carryOut() error { return o.failure(inTurn(o.save, o.cutVoid, o.publishSealed)) }

// dropSettledDoubts forgets this writer's failed commits whose offsets a later one has stored.
func (o *Writer) dropSettledDoubts() error {
	before := len(o.note.Doubts)
	o.mu.Lock()
	for _, d := range slices.Clone(o.note.Doubts) {
		if d.Writer == o.id && !slices.ContainsFunc(d.Moves, func(m move) bool { return o.stored[m.partition()].Offset < m.To }) {
			o.note.keep(d.Commit)
		}
	}
	o.forgetStoredFiles()
	o.mu.Unlock()
	if len(o.note.Doubts) == before {
		return nil
	}
	return o.save()
}

// abandonDoubts keeps the doubt of a reader that never comes back from hiding rolled files for good. The doubt
// itself stays, so that the reader cannot double the rows if it does come back. It reports whether it has changed the note.
func (o *Writer) abandonDoubts() (changed bool) {
	for i := range o.note.Doubts {
		d := &o.note.Doubts[i]
		if o.rolls() && d.Writer != o.id && time.Since(d.Time) > abandonAfter && o.note.holder(*d) != nil {
			o.warn("nobody has read on for %s since its commit of %s was cut short, so its rows are published", d.Reader, d.Time.Format(time.RFC3339))
			o.note.keepRows(d.Commit)
			d.Published = true
			changed = true
		}
	}
	return changed
}

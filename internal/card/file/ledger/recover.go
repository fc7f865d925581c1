package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"kafka-adapter/internal/logpos"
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
	if err := o.finishNeighbours(ctx, t); err != nil {
		return err
	}
	return o.recover(ctx, t, func() { o.own(t) })
}

// recover judges the doubts, calls change, and then cuts and publishes what the note calls for.
func (o *Writer) recover(ctx context.Context, t work.Takeover, change func()) error {
	if err := o.acquire(ctx); err != nil {
		return err
	}
	defer o.release()
	if t.Files != nil {
		o.judgeFiles(t.Files)
	} else if err := o.judgeOffsets(ctx, t); err != nil {
		return err
	}
	change()
	for _, step := range []func() error{o.save, o.cutVoid, o.publishSealed} {
		if err := step(); err != nil {
			return o.failure(err)
		}
	}
	return nil
}

func (o *Writer) judgeOffsets(ctx context.Context, t work.Takeover) error {
	// A doubt is judged whole, by the first new owner of any of its partitions. The
	// owners of the others pass here before they read, so their offsets have not moved yet.
	var doubts []doubt
	partitions := work.Offsets{}
	for _, d := range o.note.Doubts {
		if (d.Reader == t.Reader || d.sharesState(t)) && slices.ContainsFunc(d.Moves, func(m move) bool { return has(t.Starts, m) || has(partitions, m) }) {
			doubts = append(doubts, d)
			for _, m := range d.Moves {
				partitions[m.partition()] = work.Position{}
			}
		}
	}
	resume, err := t.Load(ctx, logpos.Sorted(partitions))
	if err != nil {
		return err
	}
	again := map[work.Partition]bool{}
	for _, d := range doubts {
		if err := d.findAborted(ctx, t, resume, again); err != nil {
			return err
		}
		o.judge(d, resume, again)
	}
	return nil
}

func (d doubt) sharesState(t work.Takeover) bool { return d.State != "" && d.State == t.State }

// findAborted adds to void the partitions in which a commit has failed, though their offsets have moved since.
// Its changes to the state are gone, so rows that stayed would have numbers that are given out again.
func (d doubt) findAborted(ctx context.Context, t work.Takeover, resume work.Offsets, void map[work.Partition]bool) error {
	if !d.sharesState(t) {
		return nil
	}
	for _, m := range d.Moves {
		p := m.partition()
		if void[p] || resume[p].Offset == m.From {
			continue
		}
		aborted, err := t.Aborted(ctx, p, m.From, m.To)
		if err != nil {
			return err
		}
		void[p] = aborted
	}
	return nil
}

func has(offsets work.Offsets, m move) bool {
	_, ok := offsets[m.partition()]
	return ok
}

// judge voids the rows whose messages are read again. Again collects those
// partitions, since all later rows of such a partition are read again too.
func (o *Writer) judge(d doubt, resume work.Offsets, again map[work.Partition]bool) {
	repeated := 0
	for _, m := range d.Moves {
		p := m.partition()
		switch at := resume[p].Offset; {
		case again[p] || at == m.From:
			again[p] = true
			repeated++
		case at != m.To && !o.reachedLater(d, p, at):
			o.warn("the offset of %s has expired or was moved since a commit from %d to %d was cut short; its rows stay, and may be written again", p, m.From, m.To)
		}
	}
	for _, f := range o.note.Files {
		for i := range f.Spans {
			switch s := &f.Spans[i]; {
			case s.Commit != d.Commit:
			case s.Topic != "":
				s.Void = again[s.partition()] && slices.ContainsFunc(d.Moves, func(m move) bool { return m.partition() == s.partition() })
			case repeated == len(d.Moves):
				s.Void = true
			case repeated > 0:
				o.warn("a commit stored only some of its offsets; rows that were built from several partitions stay, and may be written again")
				repeated = 0
			}
		}
	}
	o.note.keep(d.Commit)
}

// reachedLater reports whether a commit after d explains an offset.
func (o *Writer) reachedLater(d doubt, p work.Partition, offset int64) bool {
	return slices.ContainsFunc(o.note.Doubts, func(later doubt) bool {
		return later.Commit > d.Commit && later.Reader == d.Reader &&
			slices.ContainsFunc(later.Moves, func(m move) bool { return m.partition() == p && (m.From == offset || m.To == offset) })
	})
}

// own makes this writer the owner of the claim's partitions. A predecessor that
// has not given them up may be dead, so the file that it left open is closed.
func (o *Writer) own(t work.Takeover) {
	if !t.Adds {
		o.disown()
	}
	o.reader, o.used = t.Reader, true
	if t.Files != nil {
		o.reader = t.Files.Reader()
	}
	if o.note.Owners == nil {
		o.note.Owners = map[string]map[string]string{}
	}
	owners := o.note.Owners[t.Reader]
	if owners == nil {
		owners = map[string]string{}
		o.note.Owners[t.Reader] = owners
	}
	for p := range t.Starts {
		if owners[p.String()] != "" {
			o.seal()
		}
		owners[p.String()] = o.id
	}
	if t.Files != nil {
		o.noteFolderReader(owners)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	maps.DeleteFunc(o.stored, func(p work.Partition, _ work.Position) bool {
		_, taken := t.Starts[p]
		return taken || !t.Adds
	})
}

func (o *Writer) disown() {
	delete(o.note.FolderReaders, o.id)
	for reader, owners := range o.note.Owners {
		maps.DeleteFunc(owners, func(_, id string) bool { return id == o.id })
		if len(owners) == 0 {
			delete(o.note.Owners, reader)
		}
	}
}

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

// abandonDoubts keeps the doubt of a reader that never comes back from hiding rolled files for good.
// It reports whether it has changed the note.
func (o *Writer) abandonDoubts() bool {
	before := len(o.note.Doubts)
	for _, d := range slices.Clone(o.note.Doubts) {
		if o.rolls() && d.Writer != o.id && time.Since(d.Time) > abandonAfter {
			o.warn("nobody has read on for %s since its commit of %s was cut short; its rows stay, and may be written again", d.Reader, d.Time.Format(time.RFC3339))
			o.note.keep(d.Commit)
		}
	}
	return len(o.note.Doubts) < before
}

// moves returns what a commit does to this writer's partitions. It fails if one has a new owner.
func (o *Writer) moves(progress []*work.Progress) (moves []move, err error) {
	for _, p := range progress {
		if p.Reader == "" || p.Reader != o.reader {
			continue
		}
		if len(p.Files) > 0 {
			moves = append(moves, fileMoves(p.Files)...)
			continue
		}
		for _, partition := range logpos.Sorted(p.Offsets) {
			m := move{Topic: partition.Topic, Index: partition.Index, From: p.From[partition].Offset, To: p.Offsets[partition].Offset}
			if o.note.Owners[o.reader][partition.String()] != o.id {
				return nil, errNewOwner(o.name, partition)
			}
			// The rows of a commit that failed are not written again when it is repeated.
			for _, d := range o.note.Doubts {
				for _, earlier := range d.Moves {
					if d.Writer == o.id && earlier.partition() == partition {
						m.From = max(m.From, earlier.To)
					}
				}
			}
			if m.To != m.From {
				moves = append(moves, m)
			}
		}
	}
	return moves, nil
}

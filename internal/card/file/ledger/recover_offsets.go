package ledger

import (
	"context"
	"slices"

	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

func (o *Writer) judgeOffsets(ctx context.Context, t work.Takeover) error {
	// A doubt is judged whole, by the first new owner of any of its partitions. The
	// owners of the others pass here before they read, so their offsets have not moved yet.
	var doubts []doubt
	partitions := work.Offsets{}
	for _, d := range o.note.Doubts {
		if d.sharesReader(t) && slices.ContainsFunc(d.Moves, func(m move) bool { return has(t.Starts, m) || has(partitions, m) }) {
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
		if err := o.judge(d, t, resume, again); err != nil {
			return o.failure(err)
		}
	}
	return nil
}

// sharesReader reports whether a commit came from the input of a takeover, though perhaps from other partitions.
func (d doubt) sharesReader(t work.Takeover) bool {
	if t.Files != nil {
		return readsFolderOf(t, d.Reader)
	}
	return d.Reader == t.Reader || d.sharesState(t)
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
func (o *Writer) judge(d doubt, t work.Takeover, resume work.Offsets, again map[work.Partition]bool) error {
	hasRows := d.Published || o.note.holder(d) != nil
	// A writer knows why its own commit has failed, as when the topic was deleted. The state knows it too.
	known := d.Writer == o.id || d.sharesState(t)
	repeated := 0
	for _, m := range d.Moves {
		p := m.partition()
		switch at := resume[p].Offset; {
		case again[p] || at == m.From:
			again[p] = true
			repeated++
		case at == m.To || !hasRows || o.reachedLater(d, p, at):
		case at < m.To && !known:
			return o.errMoved(d, p)
		default:
			o.warn("the offset of %s has moved since a commit from %d to %d was cut short, so that commit's rows stay", p, m.From, m.To)
		}
	}
	if d.Published && repeated > 0 {
		return o.errPublished(d, "move the offsets to "+d.ends())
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
				return o.errPartlyStored(d)
			}
		}
	}
	o.note.keep(d.Commit)
	return nil
}

// reachedLater reports whether a commit after d explains an offset.
func (o *Writer) reachedLater(d doubt, p work.Partition, offset int64) bool {
	return slices.ContainsFunc(o.note.Doubts, func(later doubt) bool {
		return later.Commit > d.Commit && later.Reader == d.Reader &&
			slices.ContainsFunc(later.Moves, func(m move) bool { return m.partition() == p && (m.From == offset || m.To == offset) })
	})
}

package database

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/work"
)

const (
	// batchBytes is how much is gathered before it goes to the database, at the end of a unit.
	batchBytes = 4 << 20
	// mostBatchBytes cuts even a unit, so that memory does not grow with a large file.
	mostBatchBytes = 32 << 20
)

// spareBatches holds empty batches, so that a busy watch does not grow a new one for each commit.
var spareBatches = sync.Pool{New: func() any { return new(sqldb.Batch) }}

// tx is one commit's transaction. It moves the position first, so a former owner stops before it writes a row.
type tx struct {
	store *store
	batch *work.Batch
	open  *sqldb.Tx // nil until there is something to write

	// moved holds the rows of the offsets table as this commit leaves them.
	moved map[work.Partition]position
	// written holds the files whose rows an earlier commit has written.
	written map[string]bool

	rows    *sqldb.Batch // nil before the first row, and after the last
	unit    int          // of the latest row
	refusal error
}

// TakesBundles implements work.Bundler.
func (*store) TakesBundles() {}

// Begin implements work.Output.
func (s *store) Begin(ctx context.Context, b *work.Batch) (work.Tx, error) {
	t := &tx{store: s, batch: b, moved: map[work.Partition]position{}}
	reader, err := t.plan()
	if err == nil && len(t.moved) > 0 {
		err = t.move(ctx, reader)
	}
	if err != nil {
		return nil, t.Abort(ctx, s.db.writeFailure(err))
	}
	return t, nil
}

// plan works out the new positions.
func (t *tx) plan() (reader string, _ error) {
	s := t.store
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, progress := range t.batch.Progress {
		switch {
		case s.reader == "" || progress.Reader != s.reader:
		case len(progress.Files) > 0:
			t.planFiles(progress.Files)
		default:
			if err := t.planOffsets(progress); err != nil {
				return "", err
			}
		}
	}
	// The error topic's messages may be in a transaction that then aborts. A
	// second reading writes no row and so meets no refusal: it must be told.
	for aside := range t.batch.Asides() {
		if row, moves := t.moved[aside.Partition]; moves {
			row.asides[aside.Offset] = verdict{Code: fault.KindOf(aside.Cause), Reason: reasonOf(aside)}
		}
	}
	return s.reader, nil
}

// reasonOf leaves out the message's place, which a second reading puts before it again.
func reasonOf(aside work.Aside) string {
	place := fault.Place(aside.Partition.Topic, aside.Partition.Index, aside.Offset)
	return strings.TrimPrefix(engine.Reason(aside.Cause), place+": ")
}

func (t *tx) planOffsets(progress *work.Progress) error {
	for p, next := range progress.Offsets {
		before, claimed := t.store.position(p)
		if !claimed {
			return errFenced
		}
		row := position{version: before.version + 1, topicID: before.topicID, next: before.next, asides: map[int64]verdict{}}
		if next.Offset > row.next.Offset { // it is not while messages are read again
			row.next = next
		}
		for offset, verdict := range before.asides {
			if offset >= progress.From[p].Offset {
				row.asides[offset] = verdict
			}
		}
		t.moved[p] = row
	}
	return nil
}

func (t *tx) planFiles(ids []string) {
	t.written = maps.Clone(t.store.files)
	row, _ := t.store.position(folderRow)
	row.version++
	row.files = slices.Concat(slices.Collect(maps.Keys(t.written)), ids)
	slices.Sort(row.files)
	row.files = slices.Compact(row.files)
	t.moved[folderRow] = row
}

func (t *tx) move(ctx context.Context, reader string) (err error) {
	input := reader
	if _, isFolder := t.moved[folderRow]; isFolder {
		input = t.store.folderInput()
	}
	t.open, err = t.store.begin(ctx, input)
	if err != nil {
		return err
	}
	return t.store.offsets.putAll(ctx, t.open, reader, t.moved)
}

func (*tx) Stage() work.Stage { return work.Transactional }

func (t *tx) Write(ctx context.Context, r *work.Record) error {
	if id, isFile := work.FileOf(r.Origin); isFile && t.written[id] {
		return nil
	}
	if t.rows == nil {
		t.rows = spareBatches.Get().(*sqldb.Batch)
	}
	if size := t.rows.Size(); size >= mostBatchBytes || size >= batchBytes && r.Unit != t.unit {
		if err := t.flush(ctx); err != nil {
			return err
		}
	}
	t.unit = r.Unit
	t.rows.Add(r.Unit, r.Data)
	return nil
}

// flush writes the rows that are gathered. It goes on after a refusal, so that one attempt finds them all.
func (t *tx) flush(ctx context.Context) (err error) {
	if t.rows == nil || t.rows.Len() == 0 {
		return nil
	}
	if t.open == nil {
		t.open, err = t.store.begin(ctx, "")
		if err != nil {
			return t.store.db.writeFailure(err)
		}
	}
	refusals, err := t.writeRows(ctx)
	if err != nil {
		return t.store.db.writeFailure(err)
	}
	t.rows.Reset()
	for _, refusal := range refusals {
		reason := fault.Default(fault.BadOutput, card.About(t.store.db, refusal.Err))
		t.batch.Refuse(refusal.Unit, reason)
		t.refusal = cmp.Or(t.refusal, reason)
	}
	return nil
}

// writeRows does not search bundles for the rows at fault, since their messages will come again one by one.
func (t *tx) writeRows(ctx context.Context) ([]sqldb.Refusal, error) {
	if !t.batch.Bundled {
		return t.open.Write(ctx, t.rows)
	}
	if t.refusal != nil {
		return nil, nil
	}
	refusal, err := t.open.WriteWhole(ctx, t.rows)
	if refusal == nil {
		return nil, err
	}
	return []sqldb.Refusal{{Unit: t.unit, Err: refusal}}, err
}

func (t *tx) Prepare(ctx context.Context) error {
	if err := t.flush(ctx); err != nil {
		return err
	}
	if t.rows != nil {
		spareBatches.Put(t.rows)
		t.rows = nil
	}
	if t.refusal != nil {
		t.batch.Surveyed()
	}
	return t.refusal
}

func (t *tx) Publish(ctx context.Context) error {
	if t.open == nil {
		return nil
	}
	s := t.store
	if err := t.open.Commit(ctx); err != nil {
		return s.db.writeFailure(t.explainDoubt(err))
	}
	s.monitor.answered()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setPositions(nil, t.moved)
	for _, id := range t.moved[folderRow].files {
		s.files[id] = true
	}
	return nil
}

func (t *tx) explainDoubt(err error) error {
	switch {
	case !errors.Is(err, fault.ErrInDoubt):
		return err
	case len(t.moved) == 0:
		return fault.Hint(err, "look at the table before you run this again")
	}
	return fault.Hint(err, "the position that is stored with the rows will tell, so it is safe to start again")
}

func (t *tx) Abort(_ context.Context, cause error) error {
	if t.open != nil {
		t.open.Rollback()
	}
	return cause
}

func (*tx) Settle(_ bool, outcome error) error { return outcome }

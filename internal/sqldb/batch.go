package sqldb

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"kafka-adapter/internal/fault"
)

// Batch is rows in the order in which they are to be written. The zero Batch is empty.
type Batch struct {
	data    []byte
	entries []entry
}

type entry struct{ unit, end int }

// Add copies a row that Target.Append made. The rows of a unit follow each other.
func (b *Batch) Add(unit int, row []byte) {
	b.data = append(b.data, row...)
	b.entries = append(b.entries, entry{unit, len(b.data)})
}

// Len counts the rows.
func (b *Batch) Len() int { return len(b.entries) }

// Size counts the rows' bytes.
func (b *Batch) Size() int { return len(b.data) }

// Reset empties the batch, and keeps its memory.
func (b *Batch) Reset() {
	b.data = b.data[:0]
	b.entries = b.entries[:0]
}

// Refusal is a unit of which no row was written, and why.
type Refusal struct {
	Unit int
	Err  error
}

// Write leaves what writing the rows one by one would, except that a unit's rows stand or
// fall together. It returns the units that fell, and the transaction goes on with the others.
func (tx *Tx) Write(ctx context.Context, batch *Batch) ([]Refusal, error) {
	if tx.spoilt != nil || batch.Len() == 0 {
		return nil, tx.spoilt
	}
	w := newWriter(tx, batch)
	if err := w.settle(ctx, 0, len(w.starts)-1); err != nil {
		return nil, tx.writeFailed(err)
	}
	return w.refusals, nil
}

// writer writes one batch.
type writer struct {
	conn     Conn
	batch    *Batch
	rows     []Row
	shapes   []*Shape // one for each row
	starts   []int    // each unit's first row, and the end
	refusals []Refusal
}

func newWriter(tx *Tx, batch *Batch) *writer {
	tx.db.mu.Lock()
	plans := tx.db.plans
	tx.db.mu.Unlock()
	w := &writer{conn: tx.conn, batch: batch, rows: make([]Row, batch.Len()), shapes: make([]*Shape, batch.Len())}
	shapes := map[string]*Shape{}
	var head []byte
	var shape *Shape
	start := 0
	for i, e := range batch.entries {
		row := batch.data[start:e.end]
		start = e.end
		if shape == nil || !bytes.HasPrefix(row, head) {
			p := plans[binary.BigEndian.Uint32(row)]
			head = row[:p.headLength()]
			shape = shapes[string(head)]
			if shape == nil {
				shape = newShape(p, head, tx.db.syntax)
				shapes[string(head)] = shape
			}
		}
		w.rows[i] = row[len(head):]
		w.shapes[i] = shape
		if i == 0 || e.unit != batch.entries[i-1].unit {
			w.starts = append(w.starts, i)
		}
	}
	w.starts = append(w.starts, batch.Len())
	return w
}

// WriteWhole is Write for rows whose units are not known, so that no constraint may wait. After a refusal the transaction is spoilt.
func (tx *Tx) WriteWhole(ctx context.Context, batch *Batch) (refusal, err error) {
	if tx.spoilt != nil {
		return nil, tx.spoilt
	}
	w := newWriter(tx, batch)
	err = tx.conn.Write(ctx, bulkRuns(w.shapes, w.rows), false)
	if fault.IsData(err) {
		return tx.spoil(err), nil
	}
	return nil, tx.writeFailed(err)
}

func (tx *Tx) writeFailed(err error) error {
	if err == nil {
		return nil
	}
	return tx.spoil(fmt.Errorf("write to %s: %w", tx.db, blameless(err)))
}

// settle writes the units from first up to end. If one is refused it settles each half,
// so that k refusals among n units take about 2k log(n/k) attempts.
func (w *writer) settle(ctx context.Context, first, end int) error {
	from, to := w.starts[first], w.starts[end]
	// A constraint waits only within a unit. Otherwise a later unit could mend
	// what an earlier one broke, if the two happened to share a batch.
	refusal, err := w.attempt(ctx, bulkRuns(w.shapes[from:to], w.rows[from:to]), end-first == 1)
	if refusal == nil || err != nil {
		return err
	}
	if end-first > 1 {
		middle := (first + end) / 2
		if err := w.settle(ctx, first, middle); err != nil {
			return err
		}
		return w.settle(ctx, middle, end)
	}
	// Only the statements for single rows may blame a unit. The second attempt also
	// lets an upsert find a row that another session inserted during the first.
	if to-from > 1 || w.shapes[from].Op == Upsert {
		refusal, err = w.attempt(ctx, plainRuns(w.shapes[from:to], w.rows[from:to]), true)
	}
	if refusal != nil && to-from > 1 {
		refusal, err = w.nameCulprit(ctx, from, to, refusal)
	}
	if refusal != nil {
		w.refusals = append(w.refusals, Refusal{w.batch.entries[from].unit, fault.Default(fault.BadOutput, refusal)})
	}
	return err
}

// attempt writes all of the runs, or none of them and returns the refusal.
func (w *writer) attempt(ctx context.Context, runs []Run, deferred bool) (refusal, err error) {
	const savepoint = "SAVEPOINT kafka_adapter_rows"
	if err := w.conn.Run(ctx, savepoint); err != nil {
		return nil, err
	}
	refusal = w.conn.Write(ctx, runs, deferred)
	if refusal != nil {
		if !fault.IsData(refusal) {
			return nil, refusal
		}
		if err := w.conn.Run(ctx, "ROLLBACK TO "+savepoint); err != nil {
			ended := fmt.Errorf("a refused row (%w) ended the whole transaction: %w", refusal, err)
			return nil, fault.Mark(fault.Classify(err), ended)
		}
	}
	return refusal, w.conn.Run(ctx, "RELEASE "+savepoint)
}

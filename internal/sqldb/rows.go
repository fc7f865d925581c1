package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// Rows is the result of a query, which is read as it arrives.
type Rows struct {
	// Arena, if it is set, holds the values of the rows that are read from then on.
	Arena *record.Arena

	tx      *Tx
	ownsTx  bool
	cursor  Cursor
	columns []*Column
}

func newRows(tx *Tx, cursor Cursor) (*Rows, error) {
	r := &Rows{tx: tx, cursor: cursor, columns: cursor.Columns()}
	names := r.Columns()
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			r.Close()
			return nil, fault.Refuse(fmt.Sprintf("the query has two columns called %q", name), "rename one with AS")
		}
	}
	return r, nil
}

// Columns lists the names of each row's fields.
func (r *Rows) Columns() []string { return Names(r.columns) }

// Next returns a row as an object, or io.EOF. A cell that cannot be decoded gives
// fault.BadInput along with the row, which has it as text, and reading can go on.
func (r *Rows) Next() (record.Value, error) {
	if r.cursor == nil {
		return record.Value{}, io.EOF
	}
	cells, err := r.cursor.Next()
	if errors.Is(err, io.EOF) && fault.Classify(err) == fault.Unclassified {
		return record.Value{}, io.EOF
	}
	if err != nil {
		// A lost connection must never pass for the end of the rows, so the cause is only quoted.
		failure := &Error{Message: err.Error(), Follows: fault.Classify(blameless(err))}
		if errors.Is(err, context.Canceled) {
			failure.Cause = context.Canceled
		}
		return record.Value{}, r.tx.spoil(failure)
	}
	var bad error
	fields := r.Arena.Fields(len(cells))
	for i, cell := range cells {
		column := r.columns[i]
		value, err := decode(r.Arena, cell, column, r.tx.db.zone)
		if err != nil {
			value = record.NewText(string(cell.Data))
			bad = cmp.Or(bad, fault.New(fault.BadInput, "column %s: %w", column.Name, err))
		}
		fields[i].Set(column.Name, value)
	}
	return record.NewObject(fields), bad
}

// All reads the remaining rows, and closes r.
func (r *Rows) All() ([]record.Value, error) {
	defer r.Close()
	var all []record.Value
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
}

// Close ends the query. It may be called again.
func (r *Rows) Close() {
	if r.cursor == nil {
		return
	}
	_ = r.tx.spoil(r.cursor.Close())
	r.cursor = nil
	if r.ownsTx {
		r.tx.Rollback()
	}
}

func decode(a *record.Arena, cell Cell, column *Column, zone *time.Location) (record.Value, error) {
	switch cell.Type {
	case Null:
		return record.Value{}, nil
	case Integer, Decimal, Float:
		// NaN and Infinity stay text.
		if number, ok := record.ParseNumber(a.Copy(cell.Data)); ok {
			return number, nil
		}
	case Bool:
		return record.NewBool(string(cell.Data) == "1" || string(cell.Data) == "t"), nil
	case Bytes:
		return record.NewBinary(a.Copy(cell.Data)), nil
	case JSON:
		return json.Parse(a, a.Copy(cell.Data))
	case Date, Timestamp, Instant:
		return decodeTime(cell, zone), nil
	case Array:
		list, _, err := decodeArray(cell.Data, column.Item, zone)
		return list, err
	}
	return record.NewText(a.Copy(cell.Data)), nil
}

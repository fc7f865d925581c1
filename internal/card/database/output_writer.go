package database

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/work"
)

// writer is an open output card, and the route of its rows.
type writer struct {
	out    *output
	store  *store
	target *sqldb.Target // nil in a test
	// rehearses says that rows are only shown, so they are queued as JSON.
	rehearses bool
}

func (w *writer) Route() work.Route   { return w }
func (w *writer) Output() work.Output { return w.store }

// Name and Appends implement card.Shown.
func (w *writer) Name() string { return w.out.String() }
func (*writer) Appends() bool  { return true }

// Declare implements card.Declarer. The position must move even in a commit that has no row.
func (w *writer) Declare(u *work.Unit) { u.Declare(w) }

// Resumer implements card.Keeper.
func (w *writer) Resumer() work.Resumer {
	if w.rehearses {
		return nil
	}
	return w.store
}

// Replayed implements card.Replayer.
func (w *writer) Replayed(m *header.Message) (bool, error) { return w.store.replayed(m) }

// Outage implements card.Monitor.
func (w *writer) Outage() error {
	return cmp.Or(w.store.monitor.outage(), w.store.db.writeFailure(w.store.handle.StalledWrite()))
}

func (w *writer) For(b *card.Burst, tally *card.Traffic) card.Emitter {
	return &emitter{writer: w, burst: b, tally: tally}
}

// emitter queues the rows of one burst.
type emitter struct {
	*writer
	burst *card.Burst
	tally *card.Traffic
	row   []byte
}

func (*emitter) Stream(io.Reader) error {
	return fault.Refuse("only rules can give a database its rows", "")
}

func (e *emitter) Value(v record.Value) error {
	// On a schedule the table keeps no verdicts on messages, so a replay judges each row again, to set aside the same ones.
	if e.burst.Replay && !e.store.env.Deck.Scheduled {
		return nil
	}
	remove, err := e.removes(v)
	if err != nil || v.IsNil() {
		return err
	}
	if err := checkRow(v); err != nil {
		return err
	}
	if err := e.encode(v, remove); err != nil || e.burst.Replay {
		return err
	}
	e.tally.Add(len(e.row))
	return e.burst.Unit.Write(e.writer, work.Partition{}, e.row)
}

// removes reports whether the row is to be deleted.
func (e *emitter) removes(row record.Value) (bool, error) {
	if e.out.remove == nil {
		return false, nil
	}
	remove, err := e.out.remove.Test(&e.burst.State)
	switch {
	case err != nil && row.IsNil():
		return false, nil // the condition may look into the row, and there is none
	case err != nil:
		return false, fmt.Errorf("delete: %w", err)
	case remove && row.IsNil():
		return false, fault.Hint(fault.New(fault.BadOutput, "delete is true, but the rule gave nil, so nothing says which row is meant"),
			"give the row's key, as in order.value ?? {id: order.key}, or leave the message out with when")
	}
	return remove, nil
}

func checkRow(v record.Value) error {
	switch {
	case v.IsMessage():
		return fault.Hint(fault.New(fault.BadOutput, "the rule gave a whole message"), "give its .value, or an object with a field for each column")
	case v.Kind() == record.List:
		return fault.Hint(fault.New(fault.BadOutput, "the rule gave a list"), "add split: true to write a row for each item")
	case v.Kind() != record.Object:
		return fault.Hint(fault.New(fault.BadOutput, "the rule gave %s", v.Kind()),
			"a row is an object with a field for each column; an input needs a format, such as json, to give one")
	}
	return nil
}

// encode fills e.row. A dry run has the table judge the row too.
func (e *emitter) encode(v record.Value, remove bool) (err error) {
	if e.target != nil {
		e.row, err = e.target.Append(e.burst.Context, e.row[:0], v, remove)
		if err != nil {
			return fault.Default(fault.TargetDown, err)
		}
	}
	if !e.rehearses {
		return nil
	}
	e.row, err = json.Append(e.row[:0], e.shown(v, remove))
	e.row = append(e.row, '\n')
	return err
}

// shown returns a row with its operation. Bytes that are no text come in base64.
func (e *emitter) shown(row record.Value, remove bool) record.Value {
	operation := e.out.target.Write
	if remove {
		operation = sqldb.Delete
	}
	fields := slices.Clone(row.Fields())
	for i, field := range fields {
		if text := field.Value.Text(); field.Value.Kind() == record.Text && !utf8.ValidString(text) {
			fields[i].Value = record.NewText(base64.StdEncoding.EncodeToString([]byte(text)))
		}
	}
	return record.NewObject([]record.Field{{Name: "operation", Value: record.NewText(operation.String())}, {Name: "row", Value: record.NewObject(fields)}})
}

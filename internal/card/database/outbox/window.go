package outbox

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// These bound one poll. The ids must fit one record of the register, under Kafka's default limit of 1 MB.
const (
	maxRows    = 50_000
	maxBytes   = 8 << 20
	maxIDBytes = 512 << 10
	maxIDSize  = 8 << 10
)

// Rows gives rows, and then io.EOF. After fault.BadData, which comes with its row, it can go on.
type Rows interface {
	Next() (record.Value, error)
}

// Window holds the rows of the latest poll, which are numbered on from those that were sent before.
// It is safe for concurrent use, but for Fill, which serves one goroutine at a time.
type Window struct {
	mu           sync.RWMutex
	topic, idKey string
	start        int64
	rows         []row // never changed, only replaced
	readAt       int64 // in milliseconds
}

type row struct {
	key   []byte // its id, which is never changed
	value record.Value
	json  []byte
	// flaw is why a cell could not be read.
	flaw error
}

func (r *row) id() string { return jsonscan.View(r.key) }

// Reset empties it. Messages will have this topic, the column id as their key, and offsets from start on.
func (w *Window) Reset(topic, id string, start int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.topic, w.idKey, w.start, w.rows = topic, id, start, nil
}

// Fill replaces the rows with the next ones, and reports whether it stopped at one of its limits.
func (w *Window) Fill(from Rows) (full bool, err error) {
	rows, _, full, err := w.read(from, false)
	if err == nil {
		w.replace(rows)
	}
	return full, err
}

func (w *Window) replace(rows []row) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.start += int64(len(w.rows))
	w.rows, w.readAt = rows, time.Now().UnixMilli()
}

// read takes rows up to the limits. Whole says that their ids are whole numbers.
func (w *Window) read(from Rows, whole bool) (rows []row, size int, full bool, _ error) {
	var ids idSet
	var memory record.Arena
	var text []byte
	keep := func(data []byte) []byte { return append(memory.Room(len(data)), data...) }
	rows = make([]row, 0, len(w.rows)) // the next poll is likely to be much like the last
	for len(rows) < maxRows && size < maxBytes && ids.size < maxIDBytes {
		value, flaw := from.Next()
		if errors.Is(flaw, io.EOF) {
			return rows, size, false, nil
		}
		if flaw != nil && !fault.IsData(flaw) {
			return nil, 0, false, flaw
		}
		var err error
		text, err = w.appendID(text[:0], value)
		if err != nil {
			return nil, 0, false, err
		}
		r := row{key: keep(text), value: value, flaw: flaw}
		ids.add(r.id(), whole)
		text, err = AppendRow(text[:0], value)
		if err != nil {
			text = fmt.Appendf(nil, "{%q:%q}", w.idKey, r.key)
			r.flaw = err
		}
		r.json = keep(text)
		size += len(text)
		rows = append(rows, r)
	}
	return rows, size, true, nil
}

func (w *Window) appendID(dst []byte, value record.Value) ([]byte, error) {
	id, _ := value.Get(w.idKey)
	if n, scale, ok := id.Scaled(); ok && scale == 0 && id.Kind() == record.Number {
		return strconv.AppendInt(dst, n, 10), nil
	}
	text, err := record.AppendText(dst, id)
	if err != nil || id.Kind() != record.Number && id.Kind() != record.Text || holdsBytes(record.Field{Value: id}) || len(text) > maxIDSize {
		err := fault.New(fault.SourceDown, "a row of outbox %s has no number or short text as its %s", w.topic, w.idKey)
		return nil, fault.Mark(fault.NeedsPerson, fault.Hint(err, "give it one, and make the column NOT NULL"))
	}
	return text, nil
}

// End returns the offset after the last row.
func (w *Window) End() int64 {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.start + int64(len(w.rows))
}

// between returns the rows with offsets from one up to another, or nil unless it has them all.
func (w *Window) between(from, to int64) []row {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if from < w.start || to > w.start+int64(len(w.rows)) || from > to {
		return nil
	}
	return w.rows[from-w.start : to-w.start]
}

// Message fills m with the row at an offset, and reports whether there is one.
func (w *Window) Message(offset int64, m *header.Message) bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if offset < w.start || offset >= w.start+int64(len(w.rows)) {
		return false
	}
	r := &w.rows[offset-w.start]
	*m = header.Message{Topic: w.topic, Offset: offset, Timestamp: w.readAt, Key: r.key, Value: r.json}
	return true
}

// ID returns the id of the row at an offset.
func (w *Window) ID(offset int64) (id string, known bool) {
	rows := w.between(offset, offset+1)
	if rows == nil {
		return "", false
	}
	return rows[0].id(), true
}

// Value returns the row that a message stands for. It is valid until that message has committed.
func (w *Window) Value(m *header.Message) (record.Value, error) {
	rows := w.between(m.Offset, m.Offset+1)
	if rows == nil {
		return record.Value{}, fault.Mark(fault.Wait, errors.New("the outbox has been read again since this row was"))
	}
	return rows[0].value, fault.Default(fault.BadInput, rows[0].flaw)
}

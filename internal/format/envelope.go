package format

import (
	"bytes"
	"io"
	"slices"
)

// File is what an Envelope is told of the file that it makes.
type File struct {
	// Stream says that it is read as it is written, like a pipe, and has no end.
	Stream bool
	// Appended says that it has no end either, since a later run may add to it.
	Appended bool
	// Rolled says that it is one of a series, and that records may be cut out of it after a crash.
	Rolled bool
}

// Envelope makes the parts of one file that depend on a record's neighbours, such as
// a byte order mark, a header, the order of columns, or a trailer with a count.
//
// A commit uses it from one goroutine, in the order of the file and under the file's lock.
// It changes nothing outside itself, so that a commit which fails can simply drop it.
// Its first call is Begin, Continue or Restore. Wrap and Add follow for each record.
type Envelope interface {
	// Begin appends what a new file starts with. The body is that of its first record, or empty if it gets none.
	Begin(dst, body []byte) ([]byte, error)
	// Continue takes up a file that is not empty, and refuses one that more records would spoil.
	// It returns what must precede the next record, such as a line end that the file lacks.
	Continue(existing *io.SectionReader) (missing []byte, _ error)
	// Restore takes up a file by the State of an envelope, perhaps that of another process.
	// It reports false if that was an envelope for another kind of file.
	Restore(state []byte) bool

	// Wrap appends a record as it would stand next in the file, and changes nothing.
	// An error of the class fault.BadData refuses the record. See also Misfit.
	Wrap(dst, body []byte) ([]byte, error)
	// Add notes that the record which was just wrapped is in the file.
	Add(body []byte)

	// State returns what Restore needs. A note stores it, so later releases must read it.
	State() []byte
	// End appends what closes the file, and changes nothing.
	End(dst []byte, held Tally) []byte
}

// Successor is an Envelope that shapes a rolled file like the one before it, if its first record allows.
type Successor interface {
	// Follow is given the State of that file's envelope, before Begin.
	Follow(previous []byte)
}

// Tally is what a file holds. It is no part of an envelope's state, since
// records may be cut out of a file after a crash, and their share of the Tally with them.
type Tally struct {
	Records int64
	Totals  Totals
}

// Misfit is the error for a record that needs a file of its own. A series of
// rolled files then begins its next one, and for any other file the reason stands.
type Misfit struct{ Reason error }

func (m Misfit) Error() string { return m.Reason.Error() }
func (m Misfit) Unwrap() error { return m.Reason }

// Frame is the Envelope that takes every body as it is, between a fixed head and tail.
type Frame struct {
	Head, Tail []byte
	// Kind tells its files from others that have the same head and tail.
	Kind string
	// Check, if set, is its Continue.
	Check func(existing *io.SectionReader) (missing []byte, _ error)
}

// Begin implements Envelope.
func (f Frame) Begin(dst, _ []byte) ([]byte, error) { return append(dst, f.Head...), nil }

// Continue implements Envelope.
func (f Frame) Continue(existing *io.SectionReader) ([]byte, error) {
	if f.Check == nil {
		return nil, nil
	}
	return f.Check(existing)
}

// Restore implements Envelope.
func (f Frame) Restore(state []byte) bool { return bytes.Equal(state, f.State()) }

// Wrap implements Envelope.
func (Frame) Wrap(dst, body []byte) ([]byte, error) { return append(dst, body...), nil }

// Add implements Envelope.
func (Frame) Add([]byte) {}

// State implements Envelope.
func (f Frame) State() []byte { return slices.Concat([]byte(f.Kind), f.Head, f.Tail) }

// End implements Envelope.
func (f Frame) End(dst []byte, _ Tally) []byte { return append(dst, f.Tail...) }

// Package format is the seam where data formats plug in. Each has a package
// below this one, and a row in package formats.
package format

import (
	"context"
	"io"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// Format is the syntax of a card's data.
type Format struct {
	Name string
	Keys []Key
	// Opaque says that its files are bytes that are not looked into.
	Opaque bool
	// Document says that a file holds one record.
	Document bool
	// Rows says that a list stands for a record for each item, so that an empty one is no message.
	Rows bool
	// Several says that a message holds records as a file does. Rules get each in a burst
	// of its own, and all the bursts of one message commit together.
	Several bool
	// New reads and checks the card's keys.
	New func(Card) (Codec, error)
}

// Key is a card's key for a format.
type Key struct {
	Name string
	Side string // "input" or "output", if it is for only one of them
	// Default is the value that changes nothing, which a card of any format may give.
	Default string
	// ForRules says that it has no effect on what a program gets.
	ForRules bool
}

// Card is what a format sees of a card. The zero Card is an input that gives no key.
type Card struct {
	Fields yamlfile.Fields
	Output bool
	// Dir is the folder that a path in a key starts from.
	Dir string
}

// Get returns the value of a key of the card's side.
func (c Card) Get(key string) yamlfile.Value {
	if !c.Fields.Present() {
		return yamlfile.Value{}
	}
	return c.Fields.Get(key)
}

// Codec reads and writes one card's data. It is safe for concurrent use, and its
// methods may be called in any order. An error of the class fault.BadData blames
// the message; a format that needs a service may fail with an outage instead.
type Codec interface {
	// Decode reads one message, which is neither nil nor over record.MaxSize.
	// The value may point into data and into a.
	Decode(ctx context.Context, a *record.Arena, data []byte) (record.Value, error)
	// Encode appends v as one message.
	Encode(ctx context.Context, dst []byte, v record.Value) ([]byte, error)
	// NewReader reads the records of a file. Warn hears of what may be a mistake in it.
	NewReader(file io.Reader, warn func(text string)) Reader
	// AppendBody appends all of a file's record that does not depend on its neighbours.
	// Only the codec's own envelopes need to understand it.
	AppendBody(dst []byte, v record.Value) ([]byte, error)
	// NewEnvelope returns what makes one file of such bodies.
	NewEnvelope(File) Envelope
}

// Cutter is a Codec that cuts its input into records of one length, even if its Format is a Document.
type Cutter interface {
	RecordLength() int
}

// Cuts reports whether c is a Cutter.
func Cuts(c Codec) bool {
	_, is := c.(Cutter)
	return is
}

// Reader reads records, in memory that does not grow with their number.
type Reader interface {
	// Read returns the next record, or io.EOF. It must not be called again after an error.
	Read(ctx context.Context, a *record.Arena) (Record, error)
}

// Record is one record of a file.
type Record struct {
	Value record.Value // it lives in the arena
	Raw   []byte       // its own bytes, without a line end; valid until the next Read
	Line  int          // where it begins, counting from 1
	// Verdict is nil but for the reader of an Answerer. A record that has one is not for the rules.
	Verdict *Verdict
}

// Decode is c.Decode for any message. A tombstone is nil in every format.
func Decode(ctx context.Context, c Codec, a *record.Arena, data []byte) (record.Value, error) {
	switch {
	case data == nil:
		return record.Value{}, nil
	case len(data) > record.MaxSize:
		return record.Value{}, fault.New(fault.BadInput, "the message is %s", record.OverLimit)
	}
	return c.Decode(ctx, a, data)
}

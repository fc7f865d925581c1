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
	// New checks the options.
	New func(Options) (Codec, error)
}

// Key is a card's key for a format.
type Key struct {
	Name string
	Side string // "input" or "output", if it is for only one of them
	Read func(*Options, yamlfile.Value)
}

// Options are a card's settings for its format.
type Options struct {
	Format    *Format
	Delimiter string   // CSV; if empty, detected on reading and a comma on writing
	Encoding  string   // if empty, UTF-8; on reading a byte order mark comes first
	Columns   []string // CSV that has no header row
	Skip      int      // lines above a CSV header
	Formulas  bool     // write CSV cells such as =A1 as they are
	Lists     []string // XML elements that are lists even when there is one

	Unquoted     bool   // quotes in CSV input are ordinary characters
	Quoted       bool   // they enclose cells, even those that look like whole rows
	NoComments   bool   // a line of CSV input that looks like a comment is a row
	Escape       string // makes the quote or delimiter after it ordinary, in CSV input
	Comment      string // starts the lines of CSV input that are passed over
	RecordLength int    // in bytes, for input with nothing between its records

	CRLF     bool   // lines are written with a CR before the line feed
	QuoteAll bool   // every CSV cell is written in quotes
	Root     string // the element around the records of a rolled XML file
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
	// NewWriter encodes the records of one file.
	NewWriter() Writer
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
}

// Writer is safe for concurrent use. Continue comes first, if at all. Preamble
// follows the first Append, since that may decide it.
type Writer interface {
	// Continue prepares to append to a file that is not empty, and refuses one that the records would spoil.
	Continue(existing io.Reader) error
	// Append appends v as it stands in the file, with its line end.
	Append(dst []byte, v record.Value) ([]byte, error)
	// Preamble returns what a new file starts with, such as a byte order mark or a header.
	Preamble() []byte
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

package wrap

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/format"
)

// Extras is what a card adds to its format's envelope.
type Extras struct {
	// Gzip says that the file on disk is compressed. Whoever writes the file does that.
	Gzip bool
	// Labelled says that a Label precedes each body that is not empty.
	Labelled bool
	// Totals names the sums.
	Totals []string
	// Header, unless it is nil, returns what a file starts with, given what its format would start it with.
	Header func(start []byte, p Place) ([]byte, error)
	// Trailer, unless it is nil, returns what follows the last record.
	Trailer func(Place, format.Tally) ([]byte, error)
	// Apart leaves the header and the trailer out of the file, for a test that compares records. Framed gives the file with them.
	Apart bool
	// Place is that of a file which is not rolled.
	Place Place
}

// Place says which of a card's files one is.
type Place struct {
	By      string
	Number  int
	Started time.Time
}

// extended carries Extras from a Maker to its File.
type extended struct {
	format.Envelope
	extras *Extras
}

// With returns the Maker whose files have these extras.
func (m Maker) With(extras *Extras) Maker {
	return func() format.Envelope { return extended{m(), extras} }
}

// Gzip reports whether the files are compressed.
func (m Maker) Gzip() bool { return m.New().extras.Gzip }

// kind tells the files that these extras can go on with from others. It precedes the envelope's own state.
func (e *Extras) kind() []byte {
	if e.Header == nil && e.Trailer == nil {
		return nil
	}
	return fmt.Appendf(nil, "header %t trailer %t totals %q\n", e.Header != nil, e.Trailer != nil, e.Totals)
}

// Label is what a burst has found out about a record for the commit.
type Label struct {
	// By is the series that the record belongs to.
	By     string
	Totals format.Totals
}

// Append appends the label, which the body then follows.
func (l Label) Append(dst []byte) []byte {
	start := len(dst)
	dst = appendField(append(dst, 0, 0, 0, 0), l.By)
	for i := range l.Totals {
		dst = appendField(dst, l.Totals.Spell(i))
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

func appendField(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutField(data []byte) (field, rest []byte) {
	size, n := binary.Uvarint(data)
	return data[n:][:size], data[n:][size:]
}

// SeriesOf returns the By of data that has a Label.
func SeriesOf(data []byte) []byte {
	by, _ := cutField(data[4:])
	return by
}

// Body returns what a burst has queued, without any Label.
func (f *File) Body(data []byte) []byte {
	if !f.extras.Labelled || len(data) == 0 {
		return data
	}
	return data[binary.BigEndian.Uint32(data):]
}

// Share returns what a record adds to the file's totals.
func (f *File) Share(data []byte) (share format.Totals) {
	if len(f.extras.Totals) == 0 || len(data) == 0 {
		return nil
	}
	_, rest := cutField(data[4:binary.BigEndian.Uint32(data)])
	for len(rest) > 0 {
		var digits []byte
		digits, rest = cutField(rest)
		share = append(share, decimal.RequireFromString(string(digits))) // Label.Append has spelled it
	}
	return share
}

// Count returns a tally with one more record, unless data is empty.
func (f *File) Count(held format.Tally, data []byte) format.Tally {
	if len(data) > 0 {
		held.Records++
		held.Totals = held.Totals.Plus(f.Share(data))
	}
	return held
}

// HasTrailer reports whether the card adds to the end of the file.
func (f *File) HasTrailer() bool { return f.extras.Trailer != nil && !f.extras.Apart }

// Framed returns an empty file with the header and the trailer that f keeps Apart, or nil if it keeps none.
func (f *File) Framed() *File {
	if !f.extras.Apart || f.extras.Header == nil && f.extras.Trailer == nil {
		return nil
	}
	extras := *f.extras
	extras.Apart = false
	bare := Maker(func() format.Envelope { return f.maker.New().envelope })
	return bare.With(&extras).New()
}

// Series returns the series that a record belongs to, or "".
func (f *File) Series(data []byte) string {
	if !f.extras.Labelled || len(data) == 0 {
		return ""
	}
	return string(SeriesOf(data))
}

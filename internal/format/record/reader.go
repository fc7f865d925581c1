package record

import (
	"fmt"
	"io"
)

// Reader reads the records of a file, in memory that does not grow with their number.
type Reader struct {
	// Warn, if set, hears of the first CSV row that looks like a spreadsheet's total.
	Warn func(text string)

	codec *Codec
	in    input
	rows  csvReader
	json  jsonReader
	begun bool
	err   error
	line  int
	raw   []byte
}

// NewReader returns a reader of the records in r: a line each for text, a value
// or an array's item for JSON, a row for CSV, and the whole for bytes and XML.
func (c *Codec) NewReader(r io.Reader) *Reader {
	reader := &Reader{codec: c, in: input{from: r, line: 1}}
	reader.rows = csvReader{codec: c, in: &reader.in}
	reader.json = jsonReader{in: &reader.in}
	return reader
}

// Read returns the next record, which lives in a, or io.EOF. Invalid data is
// fault.BadInput and names its line. After an error, Read repeats it.
func (r *Reader) Read(a *Arena) (Value, error) {
	var v Value
	if r.err == nil {
		v, r.err = r.next(a)
	}
	return v, r.err
}

// Line returns the line at which the last record began, counting from 1.
func (r *Reader) Line() int { return r.line }

// Raw returns the last record's own bytes, without a line end. They are valid until the next Read.
func (r *Reader) Raw() []byte { return r.raw }

func (r *Reader) next(a *Arena) (v Value, err error) {
	format, first := r.codec.options.Format, !r.begun
	r.begun = true
	if format == Bytes || format == XML {
		if !first {
			return Value{}, io.EOF
		}
		return r.whole(a)
	}
	if first {
		r.in.detectEncoding(r.codec.charset)
	}
	switch format {
	case CSV:
		v, err = r.rows.read(a)
		r.line, r.raw = r.rows.line, r.rows.raw
		if err == nil && r.Warn != nil {
			r.noteTotal()
		}
		return v, err
	case JSON:
		if r.raw, r.line, err = r.json.next(); err != nil {
			return Value{}, err
		}
		return parseJSON(a, a.Copy(r.raw), r.line)
	default:
		r.line = r.in.line
		if r.raw, err = r.in.readLine(); err != nil {
			return Value{}, err
		}
		return NewUntyped(a.Copy(r.raw)), nil
	}
}

// noteTotal only warns, since a customer may be called Total.
func (r *Reader) noteTotal() {
	if label, is := totalLabel(r.rows.cells); is {
		r.Warn(fmt.Sprintf("line %d starts with %s and is read as data; if it sums up other rows, remove it or have the rules pass over it", r.line, Excerpt(label)))
		r.Warn = nil
	}
}

func (r *Reader) whole(a *Arena) (_ Value, err error) {
	r.line = 1
	if r.raw, err = r.in.readAll(); err != nil {
		return Value{}, err
	}
	if len(r.raw) == 0 {
		return Value{}, io.EOF
	}
	// The buffer is never written again, so the value may point into it.
	return r.codec.Decode(a, r.raw)
}

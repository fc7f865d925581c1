// Package json is the format json: a value in a message, and in a file values
// one after another or the items of one array.
package json

import (
	"context"
	"errors"
	"io"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// Format is its row in the table of formats.
var Format = &format.Format{Name: "json", Keys: []format.Key{text.EncodingKey, text.LineEndKey}, New: func(o format.Options) (format.Codec, error) {
	encoding, err := text.Named(o.Encoding)
	return &codec{text.Writer{Encoding: encoding, AppendValue: Append, CRLF: o.CRLF}}, err
}}

// codec is its own writer.
type codec struct{ text.Writer }

func (c *codec) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	data, err := c.Transcode(data)
	if err != nil {
		return record.Value{}, err
	}
	return Parse(a, a.Borrow(data))
}

func (c *codec) NewReader(file io.Reader, _ func(string)) format.Reader {
	return &reader{in: c.NewInput(file)}
}
func (c *codec) NewWriter() format.Writer { return c }

func (c *codec) Continue(existing io.Reader) error {
	in, err := c.Reopen(existing)
	if err == nil && (&reader{in: in}).startsWithArray() {
		return fault.Hint(errors.New("the file is one JSON array, which a line after it would spoil"),
			"convert it to a value on each line, or write to a new file")
	}
	return err
}

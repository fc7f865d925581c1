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
var Format = &format.Format{Name: "json", Keys: []format.Key{text.EncodingKey, text.LineEndKey}, New: newCodec}

// Codec is that of a card that gives no key.
var Codec format.Codec = &codec{text.Writer{AppendValue: Append}}

type codec struct{ text.Writer }

func newCodec(c format.Card) (format.Codec, error) {
	encoding, err := text.Named(c.Get("encoding").Text())
	return &codec{text.Writer{Encoding: encoding, AppendValue: Append, CRLF: text.WantsCRLF(c)}}, err
}

func (c *codec) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	data, err := c.Transcode(data)
	if err != nil {
		return record.Value{}, err
	}
	return Parse(a, a.Borrow(data))
}

func (c *codec) NewReader(file io.Reader, _ func(string)) format.Reader {
	return &reader{in: c.NewScanner(file)}
}

func (c *codec) NewEnvelope(format.File) format.Envelope {
	frame := c.Frame()
	frame.Kind, frame.Check = "json "+frame.Kind, c.check
	return frame
}

func (c *codec) check(existing *io.SectionReader) ([]byte, error) {
	in, err := c.Reopen(existing)
	if err != nil {
		return nil, err
	}
	if (&reader{in: in}).startsWithArray() {
		return nil, fault.Hint(errors.New("the file is one JSON array, which a line after it would spoil"),
			"convert it to a value on each line, or write to a new file")
	}
	return c.MissingLineEnd(existing)
}

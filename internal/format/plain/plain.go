// Package plain has the formats without structure: bytes, and text.
package plain

import (
	"bytes"
	"context"
	"io"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

var (
	// Bytes passes data as it is.
	Bytes = &format.Format{Name: "bytes", Opaque: true, Document: true, Keys: []format.Key{recordLengthKey}, New: newBytes}
	// Text has a record on each line of a file.
	Text = &format.Format{Name: "text", Keys: []format.Key{text.EncodingKey, recordLengthKey, text.LineEndKey}, New: newText}

	// Raw is the codec of a card of Bytes that gives no key.
	Raw format.Codec = raw{}
)

func newBytes(c format.Card) (format.Codec, error) {
	if length := recordLength(c); length > 0 {
		return fixed{Codec: raw{}, length: length, binary: true}, nil
	}
	return raw{}, nil
}

func newText(c format.Card) (format.Codec, error) {
	codec, err := newLines(c.Get("encoding").Text())
	codec.CRLF = text.WantsCRLF(c)
	if length := recordLength(c); length > 0 {
		return fixed{Codec: codec, length: length, encoding: codec.whole}, err
	}
	return codec, err
}

// TextIn returns the codec of a card of Text that gives only an encoding.
func TextIn(encoding string) (format.Codec, error) { return newLines(encoding) }

func newLines(name string) (lines, error) {
	encoding, err := text.Named(name)
	return lines{Writer: text.Writer{Encoding: encoding, AppendValue: appendText, AnyBytes: true}, whole: encoding.KeepingNEL()}, err
}

func appendText(dst []byte, v record.Value) ([]byte, error) {
	out, err := record.AppendText(dst, v)
	return out, fault.Hint(err, "set format to json, xml or csv on the card, or use toJSON")
}

type raw struct{}

func (raw) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	return record.NewBinary(a.Borrow(data)), nil
}

func (raw) AppendBody(dst []byte, v record.Value) ([]byte, error) {
	return text.Writer{AppendValue: appendText}.Encode(context.Background(), dst, v)
}

func (r raw) Encode(_ context.Context, dst []byte, v record.Value) ([]byte, error) {
	return r.AppendBody(dst, v)
}
func (r raw) NewReader(file io.Reader, _ func(string)) format.Reader {
	return &text.Whole{Codec: r, File: file}
}
func (raw) NewEnvelope(format.File) format.Envelope { return format.Frame{} }

type lines struct {
	text.Writer
	whole text.Encoding // for a message, which is not cut into lines
}

func (l lines) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	data, err := l.whole.Decode(data)
	return record.NewUntyped(a.Borrow(data)), err
}

func (l lines) NewReader(file io.Reader, _ func(string)) format.Reader {
	return lineReader{l.NewScanner(file)}
}

type lineReader struct{ in *text.Scanner }

func (r lineReader) Read(_ context.Context, a *record.Arena) (format.Record, error) {
	line := r.in.Line
	raw, err := r.in.ReadLine()
	if bytes.IndexByte(raw, 0) >= 0 {
		// Binary data would be cut wherever it looks like a line end.
		return format.Record{}, fault.Hint(record.BadLine(line, "it holds NUL bytes, so the file is not text"),
			"set format: bytes on the card, with record_length: if the records have one length; for UTF-16, set encoding:")
	}
	return format.Record{Value: record.NewUntyped(a.Copy(raw)), Raw: raw, Line: line}, err
}

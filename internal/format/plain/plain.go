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
	Bytes = &format.Format{Name: "bytes", Opaque: true, Document: true, Keys: []format.Key{recordLengthKey}, New: func(o format.Options) (format.Codec, error) {
		if o.RecordLength > 0 {
			return fixed{Codec: raw{}, length: o.RecordLength, binary: true}, nil
		}
		return raw{}, nil
	}}
	// Text has a record on each line of a file.
	Text = &format.Format{Name: "text", Keys: []format.Key{text.EncodingKey, recordLengthKey, text.LineEndKey}, New: func(o format.Options) (format.Codec, error) {
		encoding, err := text.Named(o.Encoding)
		codec := lines{Writer: text.Writer{Encoding: encoding, AppendValue: appendText, AnyBytes: true, CRLF: o.CRLF}, whole: encoding.KeepingNEL()}
		if o.RecordLength > 0 {
			return fixed{Codec: codec, length: o.RecordLength, encoding: codec.whole}, err
		}
		return codec, err
	}}
)

func appendText(dst []byte, v record.Value) ([]byte, error) {
	out, err := record.AppendText(dst, v)
	return out, fault.Hint(err, "set format to json, xml or csv on the card, or use toJSON")
}

// raw is its own writer.
type raw struct{}

func (raw) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	return record.NewBinary(a.Borrow(data)), nil
}

func (raw) Append(dst []byte, v record.Value) ([]byte, error) {
	return text.Writer{AppendValue: appendText}.Encode(context.Background(), dst, v)
}

func (r raw) Encode(_ context.Context, dst []byte, v record.Value) ([]byte, error) {
	return r.Append(dst, v)
}
func (r raw) NewReader(file io.Reader, _ func(string)) format.Reader {
	return &text.Whole{Codec: r, File: file}
}
func (r raw) NewWriter() format.Writer { return r }
func (raw) Continue(io.Reader) error   { return nil }
func (raw) Preamble() []byte           { return nil }

type lines struct {
	text.Writer
	whole text.Encoding // for a message, which is not cut into lines
}

func (l lines) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	data, err := l.whole.Decode(data)
	return record.NewUntyped(a.Borrow(data)), err
}

func (l lines) NewReader(file io.Reader, _ func(string)) format.Reader {
	return lineReader{l.NewInput(file)}
}
func (l lines) NewWriter() format.Writer { return l.Writer }

type lineReader struct{ in *text.Input }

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

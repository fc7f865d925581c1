package plain

import (
	"bytes"
	"context"
	"errors"
	"io"
	"unicode"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
	"kafka-adapter/internal/format/window"
)

var recordLengthKey = format.Key{Name: "record_length", Side: "input"}

func recordLength(c format.Card) int {
	if c.Output {
		return 0
	}
	return c.Get(recordLengthKey.Name).Int(0, 1, record.MaxSize)
}

// fixed reads records of one length in bytes with nothing between them, as mainframes write them.
type fixed struct {
	format.Codec
	length   int
	binary   bool
	encoding text.Encoding
}

// RecordLength implements format.Cutter.
func (f fixed) RecordLength() int { return f.length }

// Decode gives a record, or a list if there are several.
func (f fixed) Decode(ctx context.Context, a *record.Arena, data []byte) (record.Value, error) {
	reader := &fixedReader{fixed: f, in: window.Window{Data: data, Err: io.EOF}}
	var items []record.Value
	for {
		read, err := reader.Read(ctx, a)
		switch {
		case err == nil:
			items = append(items, read.Value)
		case !errors.Is(err, io.EOF):
			return record.Value{}, err
		case len(items) == 1:
			return items[0], nil
		default:
			return record.NewList(items), nil
		}
	}
}

func (f fixed) NewReader(file io.Reader, _ func(string)) format.Reader {
	return &fixedReader{fixed: f, in: window.Window{Source: file}}
}

func isBinary(r rune) bool { return unicode.IsControl(r) && r != '\t' }

type fixedReader struct {
	fixed
	in    window.Window
	count int
}

func (r *fixedReader) Read(_ context.Context, a *record.Arena) (_ format.Record, err error) {
	in := &r.in
	transcoded := r.encoding.Converts()
	if r.count == 0 && !r.binary && !transcoded && in.Need(len(textfile.UTF8Mark)) {
		in.Data = bytes.TrimPrefix(in.Data, []byte(textfile.UTF8Mark))
	}
	r.count++
	if !in.Need(r.length) {
		if in.Failure() != nil || len(in.Data) == 0 {
			return format.Record{}, in.Err
		}
		return format.Record{}, fault.Hint(fault.New(fault.BadInput, "record %d has only %d of its %d bytes", r.count, len(in.Data), r.length),
			"check whether the data was cut short; if each record has a line end, record_length: counts that too")
	}
	raw := in.Data[:r.length]
	in.Data = in.Data[r.length:]
	if r.binary {
		return format.Record{Value: record.NewBinary(a.Copy(raw)), Raw: raw, Line: r.count}, nil
	}
	if transcoded {
		if raw, err = r.encoding.Encoding.NewDecoder().Bytes(raw); err != nil {
			return format.Record{}, record.BadLine(r.count, "%v", err)
		}
	}
	if bytes.ContainsFunc(bytes.TrimRight(raw, "\r\n\u0085"), isBinary) {
		return format.Record{}, fault.Hint(record.BadLine(r.count, "the record holds control characters, as packed and binary numbers do, and text would spoil them"),
			"set format: fixed on the card, with copybook: or fields:; format: bytes passes records on as they are")
	}
	err = r.encoding.Check(raw, r.count)
	return format.Record{Value: record.NewUntyped(a.Copy(raw)), Raw: raw, Line: r.count}, err
}

package json

import (
	"bytes"
	"context"
	"io"
	"strings"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// A reader finds the records in a file of JSON: values one after another,
// on a line each or not, or the items of a single array. It only matches
// brackets and quotes; the parser judges what lies between.
type reader struct {
	in    *text.Scanner
	place place
}

type place uint8

const (
	atStart place = iota
	amongValues
	beforeItems
	afterItem
	afterArray
)

func (r *reader) Read(_ context.Context, a *record.Arena) (format.Record, error) {
	in := r.in
	if err := r.advance(); err != nil {
		return format.Record{}, err
	}
	end, whole := r.valueEnd(record.MaxSize + 1)
	if err := in.Failure(); err != nil && !whole {
		return format.Record{}, err
	}
	if end > record.MaxSize {
		return format.Record{}, record.BadLine(in.Line, "the record is %s", record.OverLimit)
	}
	line := in.Line
	raw := in.Data[:end]
	if err := in.Check(raw, line); err != nil {
		return format.Record{}, err
	}
	in.Data, in.Line = in.Data[end:], line+text.CountLines(raw)
	v, err := parse(a, a.Copy(raw), line)
	return format.Record{Value: v, Raw: raw, Line: line}, err
}

// advance moves to the start of the next record.
func (r *reader) advance() error {
	in := r.in
	for r.skipSpace() {
		switch c := in.Data[0]; {
		case r.place == atStart && c == '[' && !r.linesOfArrays():
			r.place = beforeItems
		case r.place == atStart || r.place == amongValues:
			r.place = amongValues
			return nil
		case r.place == afterArray:
			return fault.Hint(record.BadLine(in.Line, "invalid JSON: more data follows the array"),
				"a file holds one array, or one value on each line")
		case c == ']':
			r.place = afterArray
		case r.place == beforeItems:
			r.place = afterItem
			return nil
		case c != ',':
			return record.BadLine(in.Line, "invalid JSON: expected a comma or ] after an item of the array, found %q", c)
		default:
			in.Data = in.Data[1:]
			if r.skipSpace() {
				return nil
			}
			continue
		}
		in.Data = in.Data[1:]
	}
	if err := in.Failure(); err != nil {
		return err
	}
	if r.place == beforeItems || r.place == afterItem {
		return fault.Hint(record.BadLine(in.Line, "invalid JSON: the array has no closing ]"), "the file may have been cut short")
	}
	return io.EOF
}

// skipSpace also drops what other tools put between values: byte order marks,
// record separators and the end-of-file mark of DOS. It reports whether data follows.
func (r *reader) skipSpace() bool {
	in := r.in
	for in.Has(0) {
		switch c := in.Data[0]; {
		case c == '\n':
			in.Line++
		case c == textfile.UTF8Mark[0] && in.Has(2) && strings.HasPrefix(jsonscan.View(in.Data), textfile.UTF8Mark):
			in.Data = in.Data[2:]
		case !jsonscan.IsSpace(c) && c != 0x1e && c != 0x1a:
			return true
		}
		in.Data = in.Data[1:]
	}
	return false
}

// linesOfArrays reports whether the opening array is only the first of several records.
func (r *reader) linesOfArrays() bool {
	const lookAhead = 1 << 20
	end, whole := r.valueEnd(lookAhead)
	if !whole || bytes.IndexByte(r.in.Data[:end], '\n') >= 0 {
		return false
	}
	for end < lookAhead && r.in.Has(end) && jsonscan.IsSpace(r.in.Data[end]) {
		end++
	}
	return r.in.Has(end) && r.in.Data[end] > ' '
}

// startsWithArray reports whether the input opens with an array that is not a
// finished line, as each record that a Writer makes is.
func (r *reader) startsWithArray() bool {
	if !r.skipSpace() || r.in.Data[0] != '[' {
		return false
	}
	end, whole := r.valueEnd(record.MaxSize)
	return !whole || bytes.IndexByte(r.in.Data[:end], '\n') >= 0 || !r.in.Has(end)
}

// valueEnd returns the length of the value at the start of the input. It is not
// whole if the input or the limit came first, or if it is plainly invalid.
func (r *reader) valueEnd(limit int) (end int, whole bool) {
	in := r.in
	depth, quoted := 0, false
	for i := 0; ; i++ {
		if i >= limit || i >= len(in.Data) && !in.Has(i) {
			return min(i, len(in.Data)), false
		}
		switch c := in.Data[i]; {
		case quoted && c > '"' && c != '\\':
		case quoted && c == '\\':
			i++
		case quoted && c == '\n', depth > record.MaxDepth:
			return i, false
		case c == '"':
			if quoted = !quoted; !quoted && depth == 0 {
				return i + 1, true
			}
		case quoted:
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c <= ' ' || c == ',' || c == ']' || c == '}'):
			return max(i, 1), true
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return i + 1, true
			}
		}
	}
}

package record

import (
	"bytes"
	"io"
	"strings"

	"kafka-adapter/internal/fault"
)

// A jsonReader finds the records in a file of JSON: values one after another,
// on a line each or not, or the items of a single array. It only matches
// brackets and quotes; the parser judges what lies between.
type jsonReader struct {
	in    *input
	place jsonPlace
}

type jsonPlace uint8

const (
	atStart jsonPlace = iota
	amongValues
	beforeItems
	afterItem
	afterArray
)

// next returns the text of the next record and its line.
func (r *jsonReader) next() (text []byte, line int, err error) {
	in := r.in
	if err := r.advance(); err != nil {
		return nil, 0, err
	}
	end, whole := r.valueEnd(MaxSize + 1)
	if err := in.failure(); err != nil && !whole {
		return nil, 0, err
	}
	if end > MaxSize {
		return nil, 0, badLine(in.line, "the record is %s", overLimit)
	}
	text, line = in.data[:end], in.line
	in.data, in.line = in.data[end:], line+countLines(text)
	text, err = in.script.toUTF8(text, line)
	return text, line, err
}

// advance moves to the start of the next record.
func (r *jsonReader) advance() error {
	in := r.in
	for r.skipSpace() {
		switch c := in.data[0]; {
		case r.place == atStart && c == '[' && !r.linesOfArrays():
			r.place = beforeItems
		case r.place == atStart || r.place == amongValues:
			r.place = amongValues
			return nil
		case r.place == afterArray:
			return fault.Hint(badLine(in.line, "invalid JSON: more data follows the array"),
				"a file holds one array, or one value on each line")
		case c == ']':
			r.place = afterArray
		case r.place == beforeItems:
			r.place = afterItem
			return nil
		case c != ',':
			return badLine(in.line, "invalid JSON: expected a comma or ] after an item of the array, found %q", c)
		default:
			if in.data = in.data[1:]; r.skipSpace() {
				return nil
			}
			continue
		}
		in.data = in.data[1:]
	}
	if err := in.failure(); err != nil {
		return err
	}
	if r.place == beforeItems || r.place == afterItem {
		return fault.Hint(badLine(in.line, "invalid JSON: the array has no closing ]"), "the file may have been cut short")
	}
	return io.EOF
}

// skipSpace also drops what other tools put between values: byte order marks,
// record separators and the end-of-file mark of DOS. It reports whether data follows.
func (r *jsonReader) skipSpace() bool {
	in := r.in
	for in.has(0) {
		switch c := in.data[0]; {
		case c == '\n':
			in.line++
		case c == utf8Mark[0] && in.has(2) && strings.HasPrefix(view(in.data), utf8Mark):
			in.data = in.data[2:]
		case !isSpace(c) && c != 0x1e && c != 0x1a:
			return true
		}
		in.data = in.data[1:]
	}
	return false
}

// linesOfArrays reports whether the opening array is only the first of several records.
func (r *jsonReader) linesOfArrays() bool {
	const lookAhead = 1 << 20
	end, whole := r.valueEnd(lookAhead)
	if !whole || bytes.IndexByte(r.in.data[:end], '\n') >= 0 {
		return false
	}
	for end < lookAhead && r.in.has(end) && isSpace(r.in.data[end]) {
		end++
	}
	return r.in.has(end) && r.in.data[end] > ' '
}

// startsWithArray reports whether the input opens with an array that is not a
// finished line, as each record that a Writer makes is.
func (r *jsonReader) startsWithArray() bool {
	if !r.skipSpace() || r.in.data[0] != '[' {
		return false
	}
	end, whole := r.valueEnd(MaxSize)
	return !whole || bytes.IndexByte(r.in.data[:end], '\n') >= 0 || !r.in.has(end)
}

// valueEnd returns the length of the value at the start of the input. It is not
// whole if the input or the limit came first, or if it is plainly invalid.
func (r *jsonReader) valueEnd(limit int) (end int, whole bool) {
	in := r.in
	depth, quoted := 0, false
	for i := 0; ; i++ {
		if i >= limit || i >= len(in.data) && !in.has(i) {
			return min(i, len(in.data)), false
		}
		switch c := in.data[i]; {
		case quoted && plainInJSON[c]:
		case quoted && c == '\\':
			i++
		case quoted && c == '\n', depth > MaxDepth:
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
			if depth--; depth == 0 {
				return i + 1, true
			}
		}
	}
}

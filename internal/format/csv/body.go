package csv

import (
	"encoding/binary"
	"fmt"

	"kafka-adapter/internal/format/record"
)

// A rowBody is one row before its file's columns are known. In a body, each
// row is these three parts, and each part is a length and its bytes.
type rowBody struct {
	names   []byte // a part for each field's name
	cells   []byte // the row in UTF-8, with its fields in their own order and the card's delimiter
	encoded []byte // the same in the card's encoding; a body leaves it empty if that is UTF-8
}

const lengthSize = 4

func appendPart(dst []byte, part string) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(part))), part...)
}

func appendParts(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = appendPart(dst, part)
	}
	return dst
}

// openPart leaves room for a length, which closePart fills in.
func openPart(dst []byte) (_ []byte, start int) { return appendPart(dst, ""), len(dst) + lengthSize }

func closePart(dst []byte, start int) {
	binary.LittleEndian.PutUint32(dst[start-lengthSize:], uint32(len(dst)-start))
}

func cutPart(data []byte) (part, rest []byte) {
	end := lengthSize + int(binary.LittleEndian.Uint32(data))
	return data[lengthSize:end], data[end:]
}

// splitParts returns nil unless data is whole parts.
func splitParts(data []byte) (parts []string) {
	for len(data) > 0 {
		if len(data) < lengthSize || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-lengthSize) {
			return nil
		}
		var part []byte
		part, data = cutPart(data)
		parts = append(parts, string(part))
	}
	return parts
}

func cutRow(body []byte) (row rowBody, rest []byte) {
	row.names, rest = cutPart(body)
	row.cells, rest = cutPart(rest)
	row.encoded, rest = cutPart(rest)
	if len(row.encoded) == 0 {
		row.encoded = row.cells
	}
	return row, rest
}

// AppendBody gives a row for each item of a list. With the card's own columns, the rows are final.
func (c *codec) AppendBody(dst []byte, v record.Value) ([]byte, error) {
	if c.bodies.headless {
		out, err := c.bodies.appendRows(dst, v)
		if err != nil {
			return nil, err
		}
		return c.Finish(out, len(dst), false)
	}
	rows := []record.Value{v}
	if v.Kind() == record.List {
		rows = v.Items()
	}
	size := 0
	for _, row := range rows {
		out, err := c.appendRowBody(dst, row)
		if err != nil {
			return nil, err
		}
		size += c.Size(out[len(dst):])
		if size > record.MaxSize || len(out) > maxBody {
			return nil, record.ErrOutputTooLarge
		}
		dst = out
	}
	return dst, nil
}

// maxBody bounds the rows of one result together with their names.
const maxBody = 4 * record.MaxSize

func (c *codec) appendRowBody(dst []byte, row record.Value) (_ []byte, err error) {
	w, fields := c.bodies, row.Fields()
	if len(fields) == 0 {
		return nil, notARow(row)
	}
	dst, start := openPart(dst)
	for i := range fields {
		name := fields[i].Name
		if len(dst)-start+len(name) > record.MaxSize {
			return nil, record.ErrOutputTooLarge
		}
		if !w.formulas && isFormula(name) {
			w.defused.note(name) // the header comes at the commit, which is too late to warn
		}
		dst = appendPart(dst, name)
	}
	closePart(dst, start)

	dst, start = openPart(dst)
	for i := range fields {
		if i > 0 {
			dst = append(dst, w.delimiter...)
		}
		dst, err = w.appendCell(dst, fields[i].Value, fields[i].Name)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", record.Excerpt(fields[i].Name), err)
		}
		if len(dst)-start > record.MaxSize {
			return nil, record.ErrOutputTooLarge
		}
	}
	dst = w.endRow(dst, start)
	closePart(dst, start)

	cells := dst[start:]
	dst, start = openPart(dst)
	if c.Converts() {
		dst, err = c.Finish(append(dst, cells...), start, false)
		if err != nil {
			return nil, err
		}
		closePart(dst, start)
	}
	return dst, nil
}

// Size implements format.Sizer.
func (c *codec) Size(body []byte) (size int) {
	if c.bodies.headless {
		return len(body)
	}
	for len(body) > 0 {
		var row rowBody
		row, body = cutRow(body)
		size += len(row.encoded)
	}
	return size
}

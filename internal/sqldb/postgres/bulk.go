package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"

	"kafka-adapter/internal/sqldb"
)

var binaryFormat = []int16{1}

// bulkSQL is a statement whose parameters are an array of text for each column.
func bulkSQL(s *sqldb.Shape) string {
	var arrays, casts []string
	for i, c := range s.Columns {
		arrays = append(arrays, fmt.Sprintf("$%d::text[]", i+1))
		casts = append(casts, fmt.Sprintf("%[1]s::%[2]s AS %[1]s", syntax.Quote(c.Name), c.Cast))
	}
	given := "SELECT " + strings.Join(casts, ", ") + " FROM unnest(" + strings.Join(arrays, ", ") + ") AS cells(" + s.ColumnList() + ")"
	from := func(source string) string {
		return s.List(s.Others, ", ", func(name string) string { return name + " = " + source + "." + name })
	}
	matches := s.List(s.Match, " AND ", func(name string) string { return "target." + name + " = given." + name })
	switch s.Op {
	case sqldb.Update:
		return "UPDATE " + s.Table.Quoted + " AS target SET " + from("given") + " FROM (" + given + ") AS given WHERE " + matches
	case sqldb.Delete:
		return "DELETE FROM " + s.Table.Quoted + " AS target USING (" + given + ") AS given WHERE " + matches
	case sqldb.Upsert:
		action := "UPDATE SET " + from("excluded")
		if len(s.Others) == 0 {
			action = "NOTHING"
		}
		key := s.List(s.Match, ", ", func(name string) string { return name })
		return s.InsertInto() + " " + given + " ON CONFLICT (" + key + ") DO " + action
	}
	return s.InsertInto() + " " + given
}

// columnArrays turns the first n rows into an array of text for each column, in the protocol's
// binary form, which needs no escapes. If only is not nil, it has the positions of the columns that are wanted.
func columnArrays(s *sqldb.Shape, rows []sqldb.Row, only []int) (arrays [][]byte, n int) {
	size := 0
	for n < len(rows) && size < pipelineBytes {
		size += len(rows[n])
		n++
	}
	arrays = make([][]byte, len(s.Columns))
	if only != nil {
		arrays = arrays[:slices.Max(only)+1]
	}
	for i := range arrays {
		if only != nil && !slices.Contains(only, i) {
			continue
		}
		arrays[i] = make([]byte, 0, 20+2*n+size/len(s.Columns))
		// One dimension, NULLs allowed, the items' type, their count, and the first one's index.
		for _, word := range []uint32{1, 1, oidText, uint32(n), 1} {
			arrays[i] = binary.BigEndian.AppendUint32(arrays[i], word)
		}
	}
	for _, row := range rows[:n] {
		for i := range arrays {
			var cell sqldb.Cell
			cell, row = row.Next()
			if arrays[i] == nil {
				continue
			}
			data := text(cell)
			length := uint32(len(data))
			if data == nil {
				length = math.MaxUint32
			}
			arrays[i] = append(binary.BigEndian.AppendUint32(arrays[i], length), data...)
		}
	}
	return slices.DeleteFunc(arrays, func(array []byte) bool { return array == nil }), n
}

func (c *conn) copy(ctx context.Context, run sqldb.Run) error {
	sql := "COPY " + run.Table.Quoted + " (" + run.ColumnList() + ") FROM STDIN"
	_, err := c.pg.CopyFrom(ctx, &copyText{rows: run.Rows}, sql)
	return c.classify(err)
}

// copyText is rows in COPY's text format, which are spelled while the server reads the earlier ones.
type copyText struct {
	rows   []sqldb.Row
	buffer bytes.Buffer
}

func (t *copyText) Read(p []byte) (int, error) {
	for len(t.rows) > 0 && t.buffer.Len() < len(p) {
		t.buffer.Write(appendLine(t.buffer.AvailableBuffer(), t.rows[0]))
		t.rows = t.rows[1:]
	}
	return t.buffer.Read(p)
}

var copyEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func appendLine(dst []byte, row sqldb.Row) []byte {
	for len(row) > 0 {
		var cell sqldb.Cell
		cell, row = row.Next()
		switch cell.Type {
		case sqldb.Null:
			dst = append(dst, `\N`...)
		case sqldb.Bytes:
			dst = hex.AppendEncode(append(dst, `\\x`...), cell.Data)
		default:
			dst = appendEscaped(dst, cell.Data)
		}
		dst = append(dst, '\t')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

func appendEscaped(dst, data []byte) []byte {
	start := 0
	for i, b := range data {
		if escape := copyEscapes[b]; escape != 0 {
			dst = append(append(dst, data[start:i]...), '\\', escape)
			start = i + 1
		}
	}
	return append(dst, data[start:]...)
}

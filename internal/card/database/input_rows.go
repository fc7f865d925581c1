package database

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"kafka-adapter/internal/card/database/outbox"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// givenRows is the rows of a test.
type givenRows struct{ rest []record.Value }

func (g *givenRows) Next() (record.Value, error) {
	if len(g.rest) == 0 {
		return record.Value{}, io.EOF
	}
	row := g.rest[0]
	g.rest = g.rest[1:]
	return row, nil
}

// rowReader is the format.Reader of some rows. A record's Line is its row's number.
type rowReader struct {
	rows  outbox.Rows
	count int
	raw   []byte
}

func (r *rowReader) Read(context.Context, *record.Arena) (format.Record, error) {
	row, err := r.rows.Next()
	r.count++
	if err == nil {
		r.raw, err = outbox.AppendRow(r.raw[:0], row)
	}
	if fault.IsData(err) {
		err = fault.Default(fault.BadInput, fmt.Errorf("row %d: %w", r.count, err))
	}
	return format.Record{Value: row, Raw: r.raw, Line: r.count}, err
}

// jsonLines is rows as a program reads them.
type jsonLines struct {
	ctx  context.Context
	rows *rowReader
	line bytes.Buffer
}

func (j *jsonLines) Read(p []byte) (int, error) {
	if j.line.Len() == 0 {
		row, err := j.rows.Read(j.ctx, nil)
		if err != nil {
			return 0, err
		}
		j.line.Write(row.Raw)
		j.line.WriteByte('\n')
	}
	return j.line.Read(p)
}

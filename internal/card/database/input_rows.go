package database

import (
	"io"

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

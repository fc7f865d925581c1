package sqldb

import (
	"context"
	"fmt"
	"strings"

	"kafka-adapter/internal/format/record"
)

// shownCells is how many of a row's values tell a person which row is meant.
const shownCells = 3

// nameCulprit adds to the refusal of a unit's rows which of them it is about, since a unit may be a whole file.
func (w *writer) nameCulprit(ctx context.Context, from, to int, refusal error) (named, err error) {
	const savepoint = "SAVEPOINT kafka_adapter_search"
	if err := w.conn.Run(ctx, savepoint); err != nil {
		return nil, err
	}
	for to-from > 1 {
		middle := (from + to) / 2
		refused, err := w.attempt(ctx, bulkRuns(w.shapes[from:middle], w.rows[from:middle]), true)
		switch {
		case err != nil:
			return nil, err
		case refused != nil:
			to = middle
		default:
			from = middle
		}
	}
	own, err := w.attempt(ctx, plainRuns(w.shapes[from:to], w.rows[from:to]), true)
	if err != nil {
		return nil, err
	}
	// A row may also be refused for lack of a later one, and is then not the culprit.
	if own != nil && own.Error() == refusal.Error() {
		refusal = fmt.Errorf("%s: %w", w.shapes[from].describe(w.rows[from]), refusal)
	}
	if err := w.conn.Run(ctx, "ROLLBACK TO "+savepoint); err != nil {
		return nil, err
	}
	return refusal, w.conn.Run(ctx, "RELEASE "+savepoint)
}

// describe words a row by its key, or else by its first values.
func (s *Shape) describe(row Row) string {
	positions := s.Match
	if len(positions) == 0 {
		positions = s.Others[:min(len(s.Others), shownCells)]
	}
	if len(positions) == 0 {
		return "an empty row"
	}
	return "the row with " + s.spell(row, positions)
}

// spell words the cells at some positions, each after its column's name.
func (s *Shape) spell(row Row, positions []int) string {
	cells := row.Cells(nil)
	var parts []string
	for _, i := range positions {
		value := record.Excerpt(string(cells[i].Data))
		if cells[i].Type == Null {
			value = "NULL"
		}
		parts = append(parts, s.Columns[i].Name+" "+value)
	}
	return strings.Join(parts, " and ")
}

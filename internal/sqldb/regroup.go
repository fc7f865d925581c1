package sqldb

import (
	"slices"
)

// regroup returns the rows with those of one shape together, where that cannot change the
// result. Orders that alternate with their lines then take two statements, not one each.
//
// The rows of one table keep their order. A row moves ahead of another table's only if
// both are inserts or upserts into tables without triggers, and neither can be the other's parent.
func regroup(shapes []*Shape, rows []Row) []Run {
	var g grouping
	for _, run := range plainRuns(shapes, rows) {
		g.add(run)
	}
	return g.runs
}

// maxOpen bounds how many runs a row may move ahead of.
const maxOpen = 8

type grouping struct {
	runs []Run
	// wanted has the parents' keys that the rows of each run refer to.
	wanted []map[string]bool
	cells  []Cell
	key    []byte
}

func (g *grouping) add(run Run) {
	i := g.home(run)
	if i < 0 {
		run.Rows = slices.Clip(run.Rows)
		g.runs = append(g.runs, run)
		g.wanted = append(g.wanted, nil)
		return
	}
	g.runs[i].Rows = append(g.runs[i].Rows, run.Rows...)
	if g.wanted[i] != nil {
		g.noteWanted(i, run)
	}
}

// home returns the earlier run that the rows can join, or -1.
func (g *grouping) home(run Run) int {
	for i := len(g.runs) - 1; i >= max(len(g.runs)-maxOpen, 0); i-- {
		if g.runs[i].Shape == run.Shape {
			return i
		}
		if !g.mayPass(run, i) {
			break
		}
	}
	return -1
}

func (s *Shape) movable() bool {
	return (s.Op == Insert || s.Op == Upsert && s.MatchIsOnlyKey()) && !s.Table.RowByRow
}

func (g *grouping) mayPass(run Run, i int) bool {
	other := g.runs[i]
	if !run.movable() || !other.movable() || run.Table.Quoted == other.Table.Quoted || len(run.keysTo(other.Table)) > 0 {
		return false
	}
	// A child that came before its parent must still be refused.
	for _, key := range other.keysTo(run.Table) {
		own, ok := run.exactPositions(key.References)
		if _, childOK := other.exactPositions(key.Columns); !ok || !childOK {
			return false
		}
		if g.wanted[i] == nil {
			g.wanted[i] = map[string]bool{}
			g.noteWanted(i, other)
		}
		for _, row := range run.Rows {
			if g.wanted[i][string(g.keyOf(row, own))] {
				return false
			}
		}
	}
	return true
}

func (g *grouping) noteWanted(i int, run Run) {
	for _, key := range run.Table.Parents {
		if positions, ok := run.exactPositions(key.Columns); ok {
			for _, row := range run.Rows {
				g.wanted[i][string(g.keyOf(row, positions))] = true
			}
		}
	}
}

// keyOf is the same for keys that a database may take for equal, though it may also be for others.
func (g *grouping) keyOf(row Row, positions []int) []byte {
	g.cells = row.Cells(g.cells[:0])
	g.key = g.key[:0]
	for _, i := range positions {
		for _, b := range g.cells[i].Data {
			if isLetter(b) || isDigit(b) {
				g.key = append(g.key, b|0x20)
			}
		}
	}
	return g.key
}

func (s *Shape) keysTo(parent *Table) (keys []ForeignKey) {
	for _, key := range s.Table.Parents {
		if key.Table == parent.Quoted {
			keys = append(keys, key)
		}
	}
	return keys
}

// exactPositions finds columns, if the rows give them all and keyOf can compare them.
func (s *Shape) exactPositions(names []string) (positions []int, ok bool) {
	for _, name := range names {
		i := slices.IndexFunc(s.Columns, func(c *Column) bool { return c.Name == name })
		if i < 0 || s.Columns[i].Type != Integer && s.Columns[i].Type != Text {
			return nil, false
		}
		positions = append(positions, i)
	}
	return positions, true
}

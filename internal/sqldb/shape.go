package sqldb

import (
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
)

// Shape is what rows share that have one target, one operation and the same columns.
type Shape struct {
	Op      Op
	Table   *Table    // nil for Execute
	Columns []*Column // one for each cell of a row
	Match   []int     // the positions in Columns of those that find a row
	Others  []int     // the positions of the rest

	// The statements for one row. An Upsert has Insert and Update.
	Insert, Update, Delete, Execute Call

	syntax Syntax
}

// Call is a statement for one row.
type Call struct {
	SQL   string
	Cells []int // which of the row's cells each placeholder takes
}

// Args appends the cells that the placeholders take.
func (c Call) Args(dst, cells []Cell) []Cell {
	for _, i := range c.Cells {
		dst = append(dst, cells[i])
	}
	return dst
}

// Run is rows of one shape, to be written in order.
type Run struct {
	*Shape
	Rows []Row
	// Bulk allows one statement for all the rows. No two of them are then known to have the
	// same key, unless they are inserts. For an Upsert, Match is a unique key of the table.
	Bulk bool
}

func newShape(p *plan, head []byte, syntax Syntax) *Shape {
	s := &Shape{Op: Op(head[opOffset]), Table: p.table, syntax: syntax}
	mask := head[opOffset+1:]
	var all []int
	for i, column := range p.columns {
		if s.Op != Execute && mask[i/8]&(1<<(i%8)) == 0 {
			continue
		}
		if slices.Contains(p.match, i) {
			s.Match = append(s.Match, len(all))
		} else {
			s.Others = append(s.Others, len(all))
		}
		all = append(all, len(all))
		s.Columns = append(s.Columns, column)
	}
	if s.Op == Execute {
		s.Execute = Call{p.statement.sql, all}
		return s
	}
	s.Insert = Call{s.InsertInto() + " VALUES (" + s.Placeholders(0, len(all)) + ")", all}
	if len(all) == 0 {
		s.Insert.SQL = "INSERT INTO " + s.Table.Quoted + " " + syntax.NoColumns
	}
	s.Delete = Call{"DELETE FROM " + s.Table.Quoted + " WHERE " + s.Where(), s.Match}
	// An update that gives only its key still has to find its row.
	set := s.Others
	if len(set) == 0 {
		set = s.Match
	}
	update := "UPDATE " + s.Table.Quoted + " SET " + s.equations(set, 0, ", ") + " WHERE " + s.equations(s.Match, len(set), " AND ")
	s.Update = Call{update, slices.Concat(set, s.Match)}
	return s
}

// List joins what spell makes of the columns at the given positions. It gets each quoted name.
func (s *Shape) List(positions []int, separator string, spell func(name string) string) string {
	parts := make([]string, len(positions))
	for n, i := range positions {
		parts[n] = spell(s.syntax.Quote(s.Columns[i].Name))
	}
	return strings.Join(parts, separator)
}

// ColumnList is the quoted names of all columns, with commas.
func (s *Shape) ColumnList() string {
	names := Names(s.Columns)
	for i, name := range names {
		names[i] = s.syntax.Quote(name)
	}
	return strings.Join(names, ", ")
}

// InsertInto is an INSERT up to its values.
func (s *Shape) InsertInto() string {
	return "INSERT INTO " + s.Table.Quoted + " (" + s.ColumnList() + ")" + s.syntax.Override
}

// Placeholders lists n placeholders that follow some others.
func (s *Shape) Placeholders(after, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = s.syntax.placeholder(after + i + 1)
	}
	return strings.Join(parts, ", ")
}

// Where is the condition that finds a row, whose placeholders take Match.
func (s *Shape) Where() string { return s.equations(s.Match, 0, " AND ") }

func (s *Shape) equations(positions []int, after int, separator string) string {
	return s.List(positions, separator, func(name string) string {
		after++
		return name + " = " + s.syntax.placeholder(after)
	})
}

// MatchIsOnlyKey reports whether no unique index but that of Match can refuse a row.
func (s *Shape) MatchIsOnlyKey() bool {
	return s.matchIsKey() && len(s.Table.Unique) == 1 && !s.Table.OtherUnique
}

func (s *Shape) matchIsKey() bool {
	return slices.ContainsFunc(s.Table.Unique, func(key []string) bool {
		outside := func(i int) bool { return !slices.Contains(key, s.Columns[i].Name) }
		return len(key) == len(s.Match) && !slices.ContainsFunc(s.Match, outside)
	})
}

// allowsBulk reports whether one statement for many rows does what one for each would.
func (s *Shape) allowsBulk() bool {
	if s.Op == Execute || s.Table.RowByRow || len(s.Columns) == 0 {
		return false
	}
	switch s.Op {
	case Upsert:
		// The database checks the row that it would insert, even if it then updates.
		lacking := func(c *Column) bool { return c.Required && !slices.Contains(s.Columns, c) }
		return s.matchIsKey() && !slices.ContainsFunc(s.Table.Columns, lacking)
	case Update:
		// The rows are updated in any order, which a second key could tell.
		return s.MatchIsOnlyKey() && len(s.Others) > 0
	}
	return true
}

// appendKey appends the data of the cells at the given positions.
func appendKey(dst []byte, cells []Cell, positions []int) []byte {
	for _, i := range positions {
		dst = append(append(dst, cells[i].Data...), 0)
	}
	return dst
}

// NoRow is the refusal of an update that matched nothing.
func (s *Shape) NoRow(row Row) error {
	err := fault.New(fault.BadOutput, "table %s has no row to update with %s", s.Table.Name, s.spell(row, s.Match))
	return fault.Hint(err, "an upsert would insert it")
}

package sqldb

import (
	"slices"
	"strings"
)

// No database tells which column a parameter ends up in, and only PostgreSQL tells its type.
// So the statement's text is read for the usual forms, and any other parameter has no aim.

// role is what a statement does with a parameter.
type role int

const (
	unaimed  role = iota
	stored        // SET a = :x, or VALUES (:x)
	added         // SET a = a + :x
	compared      // WHERE a = :x, a IN (:x), or a BETWEEN :x AND :y
)

// aim is the column that a parameter is meant for.
type aim struct {
	role   role
	cast   bool   // the statement casts it, as in :x::text
	table  string // a table's name or alias, or "" for any
	column string
	// place and width stand in for column in an INSERT that lists no columns.
	place, width int
}

// tableUse is a table that a statement names.
type tableUse struct {
	schema, name, alias string
	written             bool
}

// word is a token that is not blank.
type word struct {
	text    string // without quotes
	keyword string // in lower case, and "" if it was quoted
	isName  bool
	slot    int // of a parameter, or -1
}

// outline is what a statement's text tells of its tables and parameters.
type outline struct {
	words   []word
	tables  []tableUse
	aims    []aim    // one for each slot
	aliases []string // in lower case: the names that the statement makes up
}

func (s Syntax) outline(statement *Statement) *outline {
	o := &outline{words: s.words(statement), aims: make([]aim, len(statement.slots))}
	o.findTables()
	for i, w := range o.words {
		if w.slot >= 0 {
			o.findComparison(i)
		}
	}
	// An assignment looks like a comparison, so this comes second.
	for i, w := range o.words {
		switch {
		case w.keyword == "as":
			o.aliases = append(o.aliases, strings.ToLower(o.at(i+1).text))
		case w.keyword == "set", w.keyword == "update" && o.is(i-1, "key"):
			o.findAssignments(i + 1)
		case w.keyword == "into", w.keyword == "insert" && o.is(i-1, "then"):
			o.findInsert(i)
		}
	}
	return o
}

func (s Syntax) words(statement *Statement) (words []word) {
	slots := 0
	for sql := statement.sql; sql != ""; {
		kind, n := s.token(sql)
		w := word{text: sql[:n], keyword: strings.ToLower(sql[:n]), slot: -1}
		switch {
		case slots < len(statement.slots) && strings.HasPrefix(sql, s.placeholder(slots+1)):
			n = len(s.placeholder(slots + 1))
			w.slot = slots
			slots++
		case kind == tokenWord:
			w.isName = !isDigit(sql[0])
		case kind == tokenQuoted:
			w.keyword = ""
			w.isName = sql[0] == '`' || sql[0] == '[' || sql[0] == '"' && !s.Backslashes
			w.text = sql[1 : n-1]
		}
		if kind != tokenBlank {
			words = append(words, w)
		}
		sql = sql[n:]
	}
	return words
}

func (o *outline) at(i int) word {
	if i < 0 || i >= len(o.words) {
		return word{slot: -1}
	}
	return o.words[i]
}

func (o *outline) is(i int, keywords ...string) bool {
	return slices.Contains(keywords, o.at(i).keyword)
}

// nameAt reads a name with up to one qualifier that starts at i, and returns where it ends.
func (o *outline) nameAt(i int) (qualifier, name string, end int) {
	if !o.at(i).isName {
		return "", "", i
	}
	if o.is(i+1, ".") && o.at(i+2).isName {
		return o.at(i).text, o.at(i + 2).text, i + 3
	}
	return "", o.at(i).text, i + 1
}

// span is the words from one position up to another.
type span struct{ from, to int }

// clauses start what follows a list of values or assignments.
var clauses = []string{"from", "where", "returning", "on", "when", "order", "group", "limit", "union"}

// split cuts the words from a position at the separators that stand outside brackets.
// It stops at a clause, or at a bracket that closes.
func (o *outline) split(from int, separators ...string) (items []span, end int) {
	depth := 0
	for end = from; end < len(o.words); end++ {
		if depth == 0 && (o.is(end, ")") || o.is(end, clauses...)) {
			break
		}
		switch {
		case o.is(end, "(", "[", "case"):
			depth++
		case depth > 0 && o.is(end, ")", "]", "end"):
			depth--
		case depth == 0 && o.is(end, separators...):
			items = append(items, span{from, end})
			from = end + 1
		}
	}
	return append(items, span{from, end}), end
}

func (o *outline) findTables() {
	inFrom := false
	for i := range o.words {
		updates := o.is(i, "update") && !o.is(i-1, "key", "do", "then", "for")
		switch {
		case updates, o.is(i, "from", "join", "into", "using"):
			inFrom = !o.is(i, "into")
			o.addTable(i+1, updates || o.is(i, "into") || o.is(i-1, "delete"))
		case o.is(i, ",") && inFrom:
			o.addTable(i+1, false)
		case o.is(i, "select", "set", "where", "group", "order", "limit", "returning", "update"):
			inFrom = false
		}
	}
}

func (o *outline) addTable(i int, written bool) {
	if o.is(i, "or") { // UPDATE OR IGNORE
		i += 2
	}
	for o.is(i, "only", "ignore") {
		i++
	}
	schema, name, end := o.nameAt(i)
	if o.is(end, "as") {
		end++
	}
	if name != "" {
		// The alias may be a keyword, which qualifies no column.
		o.tables = append(o.tables, tableUse{schema, name, o.at(end).text, written})
	}
}

// lastWritten names the table that the statement writes at position i.
func (o *outline) lastWritten(i int) string {
	before := outline{words: o.words[:i]}
	before.findTables()
	for _, table := range slices.Backward(before.tables) {
		if table.written {
			return table.name
		}
	}
	return ""
}

// findInsert reads what follows INTO, or the INSERT of a MERGE.
func (o *outline) findInsert(i int) {
	next := i + 1
	if o.is(i, "into") {
		_, _, next = o.nameAt(next)
	}
	table := o.lastWritten(next)
	if o.is(next, "as") {
		next += 2
	}
	var columns []span
	if o.is(next, "(") {
		columns, next = o.split(next+1, ",")
		next++
	}
	if o.is(next, "overriding") {
		next += 3
	}
	for _, row := range o.insertedRows(next) {
		for place, item := range row {
			target := aim{role: stored, table: table, place: place, width: len(row)}
			if len(columns) == len(row) {
				target.column = o.at(columns[place].from).text
			}
			if columns == nil || target.column != "" {
				o.aimValue(item, target)
			}
		}
	}
}

func (o *outline) insertedRows(i int) (rows [][]span) {
	if o.is(i, "select") {
		row, _ := o.split(i+1, ",")
		return [][]span{row}
	}
	for o.is(i, "values", "value", ",") && o.is(i+1, "(") {
		row, end := o.split(i+2, ",")
		rows = append(rows, row)
		i = end + 1
	}
	return rows
}

func (o *outline) findAssignments(i int) {
	items, _ := o.split(i, ",")
	for _, item := range items {
		table, column, end := o.nameAt(item.from)
		if table == "" {
			table = o.lastWritten(i)
		}
		if column != "" && o.is(end, "=") {
			o.aimValue(span{end + 1, item.to}, aim{role: stored, table: table, column: column})
		}
	}
}

// aimValue aims the parameters that go into an expression's result with all their digits.
func (o *outline) aimValue(value span, target aim) {
	if o.is(value.to-2, "as") {
		value.to -= 2
	}
	if value.from >= value.to {
		return
	}
	if terms, _ := o.split(value.from, "+", "-"); len(terms) > 1 && terms[0].to < value.to {
		target.role = added
		for _, term := range terms {
			if term.from < value.to {
				o.aimTerm(span{term.from, min(term.to, value.to)}, target)
			}
		}
		return
	}
	o.aimTerm(value, target)
}

func (o *outline) aimTerm(term span, target aim) {
	open := term.from
	if o.is(open, "coalesce", "ifnull", "greatest", "least") {
		open++
	}
	if o.is(open, "(") {
		if items, end := o.split(open+1, ","); end+1 == term.to {
			for _, item := range items {
				o.aimValue(item, target)
			}
		}
		return
	}
	slot := o.at(term.from).slot
	target.cast = o.is(term.from+1, "::") && term.to == term.from+3
	if slot >= 0 && (target.cast || term.to == term.from+1) {
		o.aims[slot] = target
	}
}

var (
	comparisons = []string{"=", "<", ">", "!"}
	arithmetic  = []string{"+", "-", "*", "/", "%", "|", "&", "^", "::", "div", "mod", "collate", "."}
)

// findComparison aims the parameter at i, if it alone is compared with a column alone.
func (o *outline) findComparison(i int) {
	if o.is(i-1, arithmetic...) || o.is(i+1, arithmetic...) {
		return
	}
	start := o.subjectEnd(i) - 1
	if o.is(start-1, ".") {
		start -= 2
	}
	if o.is(i+1, comparisons...) {
		for start = i + 1; o.is(start, comparisons...); {
			start++
		}
	}
	table, column, end := o.nameAt(start)
	if column != "" && !o.is(start-1, arithmetic...) && !o.is(end, arithmetic...) && !o.is(end, "(") {
		o.aims[o.at(i).slot] = aim{role: compared, table: table, column: column}
	}
}

// subjectEnd returns where that ends which the parameter at i is compared with, or 0.
func (o *outline) subjectEnd(i int) int {
	end := i
	switch {
	case o.is(i-1, comparisons...):
		for o.is(end-1, comparisons...) {
			end--
		}
		return end
	case o.is(i-1, "and") && o.is(i-3, "between"):
		end -= 2
	}
	for o.is(end-1, ",") {
		end -= 2
	}
	switch {
	case o.is(end-1, "between"):
		end--
	case o.is(end-1, "(") && o.is(end-2, "in"):
		end -= 2
	default:
		return 0
	}
	if o.is(end-1, "not") {
		end--
	}
	return end
}

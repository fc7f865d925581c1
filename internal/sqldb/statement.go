package sqldb

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// Statement is one SQL statement with :name parameters. It is safe for concurrent use.
type Statement struct {
	source string
	sql    string // with the dialect's placeholders
	verb   string // the first word, in lower case
	users  bool   // a user wrote it, so nothing but the catalogue says what its parameters may be
	// Each use of a name has a placeholder of its own, so that it can have a type of its own.
	slots      []string
	parameters atomic.Pointer[[]*Column]
}

// Parse finds a statement's parameters. Errors are fault.Usage.
func (db *DB) Parse(source string) (*Statement, error) { return db.syntax.parse(source) }

// ParseQuery is Parse for a query that a user wrote. Its parameters take the types of their columns.
func (db *DB) ParseQuery(source string) (*Statement, error) {
	statement, err := db.Parse(source)
	if err != nil {
		return nil, err
	}
	statement.users = true
	return statement, statement.checkQuery()
}

func (s Syntax) parse(source string) (*Statement, error) {
	statement := &Statement{source: source}
	var sql strings.Builder
	ended := false
	previous := tokenBlank
	for rest := source; rest != ""; {
		kind, n := s.token(rest)
		token := rest[:n]
		switch {
		case kind == tokenUnclosed:
			return nil, fault.Refuse("the SQL has a quote or a comment that is not closed: "+record.Excerpt(token), "")
		case token == ";":
			ended = true
		case ended && kind != tokenBlank:
			return nil, fault.Refuse("the SQL has a second statement: "+record.Excerpt(rest), "give one statement")
		case s.isPlaceholder(rest):
			return nil, fault.Refuse("the SQL has a parameter without a name: "+record.Excerpt(rest), "write it as in :id")
		case kind == tokenParameter && previous != tokenWord: // a[1:n] is a slice
			statement.slots = append(statement.slots, token[1:])
			token = s.placeholder(len(statement.slots))
		case kind == tokenWord && statement.verb == "":
			statement.verb = strings.ToLower(token)
		}
		if !ended {
			sql.WriteString(token)
		}
		previous = kind
		rest = rest[n:]
	}
	if statement.verb == "" {
		return nil, fault.Refuse("the SQL is empty", "")
	}
	statement.sql = sql.String()
	return statement, nil
}

// isPlaceholder reports whether sql starts with a parameter in the dialect's own spelling.
func (s Syntax) isPlaceholder(sql string) bool {
	if s.Numbered {
		return len(sql) > 1 && sql[0] == '$' && isDigit(sql[1])
	}
	return sql[0] == '?'
}

func (s *Statement) String() string { return s.source }

// Names lists the parameters, each once, in the order of their first use.
func (s *Statement) Names() []string {
	var names []string
	for _, name := range s.slots {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// checkQuery refuses a statement that is plainly no query. Some, such as MySQL's DDL,
// would end a read-only transaction and so escape it.
func (s *Statement) checkQuery() error {
	if slices.Contains([]string{"select", "with", "values", "table", "show", "explain"}, s.verb) {
		return nil
	}
	return fault.Refuse("a query may only read, and this one starts with "+strings.ToUpper(s.verb), "start it with SELECT or WITH")
}

// checkWrite refuses a statement that could end the transaction, or outlast it.
func (s *Statement) checkWrite() error {
	if slices.Contains([]string{"insert", "update", "delete", "merge", "replace", "with", "call", "select"}, s.verb) {
		return nil
	}
	return fault.Refuse("a statement that writes rows cannot start with "+strings.ToUpper(s.verb),
		"start it with INSERT, UPDATE, DELETE, MERGE, REPLACE, WITH, CALL or SELECT")
}

// columns returns a column for each placeholder, with the types that the database told, if any.
func (s *Statement) columns(described []*Column) []*Column {
	columns := make([]*Column, len(s.slots))
	for i, name := range s.slots {
		column := *NewColumn(name, "", Any)
		if len(described) == len(columns) {
			column = *described[i]
			column.Name = name
		}
		columns[i] = &column
	}
	return columns
}

// appendArguments appends a cell for each parameter, from the field of its name.
func appendArguments(dst []byte, parameters []*Column, args record.Value, zone *time.Location) ([]byte, error) {
	for _, parameter := range parameters {
		value, matches := args.Find(parameter.Name)
		if matches != 1 {
			err := fault.New(fault.BadOutput, "no field gives the parameter :%s", parameter.Name)
			return nil, fault.Hint(err, "give it a value, or nil for NULL")
		}
		var err error
		dst, err = appendCell(dst, parameter, value, zone)
		if err != nil {
			return nil, fault.New(fault.BadOutput, "parameter :%s: %w", parameter.Name, err)
		}
	}
	return dst, nil
}

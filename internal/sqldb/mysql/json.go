package mysql

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/sqldb"
)

// MariaDB's JSON is text with a constraint, and the driver does not say which table a result's
// column is from. So a column is JSON if every table in the query that has one of its name says so.

// jsonLife is how long the catalogue's list of JSON columns is trusted.
const jsonLife = 10 * time.Second

type jsonColumns struct {
	mu      sync.Mutex
	at      time.Time
	holders holders
}

// holders says, by the name of a text column and then of a table, whether it is JSON.
type holders map[string]map[string]bool

func (j *jsonColumns) read(ctx context.Context, conn sqldb.Querier) (holders, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if time.Since(j.at) < jsonLife {
		return j.holders, nil
	}
	found, err := readHolders(ctx, conn)
	if err != nil {
		return nil, err
	}
	j.holders = found
	j.at = time.Now()
	return found, nil
}

func readHolders(ctx context.Context, conn sqldb.Querier) (holders, error) {
	version, err := sqldb.Strings(ctx, conn, "SELECT VERSION()")
	if err != nil || !strings.Contains(version[0][0], "MariaDB") {
		return nil, err
	}
	checks, err := sqldb.Strings(ctx, conn, `SELECT table_name, check_clause FROM information_schema.check_constraints
		WHERE constraint_schema = DATABASE() AND check_clause LIKE 'json_valid(%'`)
	if err != nil || len(checks) == 0 {
		return nil, err
	}
	columns, err := sqldb.Strings(ctx, conn, `SELECT table_name, column_name FROM information_schema.columns
		WHERE table_schema = DATABASE() AND data_type LIKE '%text'`)
	found := holders{}
	for _, row := range columns {
		table, name := row[0], strings.ToLower(row[1])
		if found[name] == nil {
			found[name] = map[string]bool{}
		}
		check := []string{table, jsonCheck(row[1])}
		found[name][table] = slices.ContainsFunc(checks, func(other []string) bool { return slices.Equal(other, check) })
	}
	return found, err
}

func jsonCheck(column string) string { return "json_valid(" + syntax.Quote(column) + ")" }

func (h holders) mark(columns []*sqldb.Column, sql string) {
	for _, column := range columns {
		tables := h[sourceOf(column.Name, sql)]
		if tables != nil && strings.HasSuffix(column.Declared, "text") && allJSON(tables, sql) {
			column.Type = sqldb.JSON
		}
	}
}

// sourceOf returns, in lower case, the word that a query renames to a result's column, or else that column's name.
func sourceOf(name, sql string) string {
	name = strings.ToLower(name)
	words := words(strings.ToLower(sql))
	for i, word := range words {
		words[i] = strings.Trim(word, "`'\"")
	}
	startsItem := func(word string) bool { return slices.Contains([]string{"select", "distinct", ",", "."}, word) }
	for i := 2; i+1 < len(words); i++ {
		if words[i] != name || words[i+1] != "," && words[i+1] != "from" || startsItem(words[i-1]) {
			continue
		}
		source := i - 1
		if words[source] == "as" {
			source--
		}
		if source > 0 && startsItem(words[source-1]) {
			return words[source]
		}
		return "" // an expression
	}
	return name
}

func allJSON(tables map[string]bool, sql string) (all bool) {
	for token := range syntax.Tokens(sql) {
		isJSON, named := tables[strings.Trim(token, "`")]
		if named && !isJSON {
			return false
		}
		all = all || named
	}
	return all
}

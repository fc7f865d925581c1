package database

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
)

// reading is an input or a call that reads a database.
type reading interface {
	// Reads returns its SQL, or the name of its table.
	Reads() (db *Database, sql string)
}

// Review implements card.Reviewer.
func (out *output) Review(d *card.Deck) error {
	if first := card.Own[*output](d)[0]; first.db.Name != out.db.Name {
		return out.spec.Blame(fault.Refuse(fmt.Sprintf("it writes to %s, and %s to %s, but two databases cannot commit as one", out.db, first.spec, first.db),
			"give each database a map of its own"))
	}
	written := []string{tableName(words(out.target.Table))}
	if out.target.Write == sqldb.Execute {
		written = tablesWritten(out.target.Statement)
	}
	for _, c := range d.Cards() {
		reader, ok := c.(reading)
		if !ok {
			continue
		}
		db, sql := reader.Reads()
		if !db.samePlace(out.db) {
			continue
		}
		for _, table := range tablesRead(sql) {
			if slices.ContainsFunc(written, func(name string) bool { return sameTable(name, table) }) {
				return out.spec.Blame(fault.Refuse(fmt.Sprintf("the map reads the table %s and writes it too, so a burst could miss what the one before it wrote", table),
					"let the database decide, with write: upsert or a statement such as INSERT ... WHERE NOT EXISTS"))
			}
		}
	}
	return nil
}

// samePlace reports whether two entries are known to be one database.
func (db *Database) samePlace(other *Database) bool {
	return db.Name == other.Name || db.settings.url != "" && db.settings.url == other.settings.url
}

// token finds comments, text, quoted names, words and single signs.
var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|` + "`[^`]*`" + `|[\pL\pN_$]+|\S`)
})

// words cuts SQL into tokens in lower case, without comments.
func words(sql string) []string {
	return slices.DeleteFunc(token().FindAllString(strings.ToLower(sql), -1), func(word string) bool {
		return strings.HasPrefix(word, "--") || strings.HasPrefix(word, "/*")
	})
}

// tableName returns the name at the start of some words, with its schema and without quotes.
func tableName(words []string) string {
	if len(words) > 1 && words[0] == "only" {
		words = words[1:]
	}
	if len(words) == 0 {
		return ""
	}
	name := strings.Trim(words[0], "\"`")
	if len(words) > 2 && words[1] == "." {
		return name + "." + tableName(words[2:])
	}
	return name
}

// sameTable takes a name without a schema for that table in any schema.
func sameTable(a, b string) bool {
	return a == b || strings.HasSuffix(a, "."+b) || strings.HasSuffix(b, "."+a)
}

// tablesRead lists what follows FROM and JOIN. It cannot see through a view or a function.
func tablesRead(sql string) (tables []string) {
	all := words(sql)
	if !slices.Contains(all, "select") {
		all = append([]string{"from"}, all...) // a table's name, or TABLE and one
	}
	inFrom := []bool{false} // for each depth of brackets
	for i, word := range all {
		depth := len(inFrom) - 1
		switch word {
		case "from", "join", "table":
			inFrom[depth] = true
		case "select", "where", "group", "order", "having", "limit", "window":
			inFrom[depth] = false
			continue
		case ",":
		case "(":
			inFrom = append(inFrom, inFrom[depth] && slices.Contains([]string{"from", "join", ",", "("}, all[i-1]))
		case ")":
			inFrom = inFrom[:max(depth, 1)]
			continue
		default:
			continue
		}
		if inFrom[len(inFrom)-1] {
			tables = append(tables, tableName(all[i+1:]))
		}
	}
	return tables
}

// tablesWritten lists what follows INTO, UPDATE and DELETE FROM.
func tablesWritten(sql string) (tables []string) {
	all := words(sql)
	for i, word := range all {
		before := all[max(i-1, 0)]
		upserts := before == "do" || before == "key" // DO UPDATE SET and ON DUPLICATE KEY UPDATE
		if word == "into" || word == "update" && !upserts || word == "from" && before == "delete" {
			tables = append(tables, tableName(all[i+1:]))
		}
	}
	return tables
}

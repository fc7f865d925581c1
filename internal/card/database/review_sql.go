package database

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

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

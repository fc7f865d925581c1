package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// This file finds rows that can be read, but are probably not what they seem.

// A doubt is a kind of warning, which a reader gives once.
type doubt uint8

const (
	aboutTotal doubt = 1 << iota
	aboutComment
	aboutQuote
	aboutDelimiter
)

func (r *reader) warnOnce(kind doubt, format string, args ...any) {
	if r.in.Warn != nil && r.warned&kind == 0 {
		r.warned |= kind
		r.in.Warn(fmt.Sprintf(format, args...))
	}
}

// doubtRow looks at any row. Warnings about messages are told apart by their text, so these quote no data.
func (r *reader) doubtRow(isHeader bool) {
	row := jsonscan.View(r.raw)
	if rest, ok := strings.CutPrefix(row, "#"); ok && r.codec.options.Comment == "" &&
		!strings.HasPrefix(rest, r.delimiter) && (isHeader || strings.HasPrefix(rest, " ")) {
		r.warnOnce(aboutComment, `line %d starts with # and is read as a row; if it is a comment, set comment: "#" on the card`, r.line)
	}
	if r.in.Line == r.line+1 || len(r.columns) < 2 {
		return
	}
	for line := range strings.Lines(row) {
		if strings.Count(line, r.delimiter) != len(r.columns)-1 {
			return
		}
	}
	r.warnOnce(aboutQuote, "a quoted cell in line %d holds lines that look like whole rows; if quotes are ordinary characters here, set quote: none on the card", r.line)
}

// doubtDelimiter looks for a detected delimiter that is only the middle of one such as ~|~.
func (r *reader) doubtDelimiter() {
	if r.codec.delimiter != "" || len(r.cells) < 2 || r.cells[0].quoted {
		return
	}
	before, _ := utf8.DecodeLastRuneInString(r.cells[0].text)
	after, _ := utf8.DecodeRuneInString(r.cells[1].text)
	if before == after && before < utf8.RuneSelf && (unicode.IsSymbol(before) || unicode.IsPunct(before)) {
		r.warnOnce(aboutDelimiter, "the delimiter is taken to be %q; if it is %q, set delimiter: on the card",
			r.delimiter, string(before)+r.delimiter+string(after))
	}
}

// repeatsHeader reports whether the row is the header again, as where exports were joined together.
// If its names have another order or spelling, the rows below cannot be trusted.
func (r *reader) repeatsHeader() (bool, error) {
	if r.named < 2 || r.headerLine == 0 {
		return false, nil
	}
	first := strings.TrimSpace(r.cells[0].text)
	if first != "" && !slices.ContainsFunc(r.columns, func(name string) bool { return len(name) == len(first) && strings.EqualFold(name, first) }) ||
		first == "" && r.names[0] != "" {
		return false, nil
	}
	if slices.EqualFunc(r.cells, r.names, func(c cell, name string) bool { return strings.TrimSpace(c.text) == name }) {
		return true, nil
	}
	var found []string
	for _, c := range r.cells {
		found = append(found, c.text)
	}
	if !slices.Equal(nameSet(found), nameSet(r.names)) {
		return false, nil
	}
	return false, fault.Hint(record.BadLine(r.line, "this is a second header, with the columns of line %d in another order or spelling", r.headerLine),
		"give each part a file of its own, or export all with the same columns")
}

func nameSet(names []string) (set []string) {
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			set = append(set, strings.ToLower(name))
		}
	}
	slices.Sort(set)
	return set
}

// quoteHint says how a row whose quotes do not match may be read.
func quoteHint(row []byte, otherwise string) string {
	if bytes.Contains(row, []byte(`\"`)) {
		return `if \" stands for a quote, set escape: '\' on the card`
	}
	return otherwise + "; if quotes are ordinary characters here, set quote: none on the card"
}

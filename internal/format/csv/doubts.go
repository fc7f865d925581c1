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

// warnOfTotal only warns, and once, since a customer may be called Total.
func (r *reader) warnOfTotal() {
	label, is := totalLabel(r.cells)
	if !is || r.in.Warn == nil || r.warnedOfTotal {
		return
	}
	r.warnedOfTotal = true
	r.in.Warn(fmt.Sprintf("line %d starts with %s and is read as data; if it sums up other rows, remove it or have the rules pass over it",
		r.line, record.Excerpt(label)))
}

// doubtComment refuses a row that looks like a comment, unless the card says what comments are.
func (r *reader) doubtComment(isHeader bool) error {
	if r.codec.options.Comment != "" || r.codec.options.NoComments {
		return nil
	}
	rest, marked := strings.CutPrefix(jsonscan.View(r.raw), "#")
	if !marked || strings.HasPrefix(rest, r.delimiter) || !isHeader && !strings.HasPrefix(rest, " ") {
		return nil
	}
	return fault.Hint(record.BadLine(r.line, "it starts with #, so it could be a comment or a row"),
		`set comment: "#" on the card to pass over such lines, or comment: none to read them`)
}

// doubtQuotes refuses a row in which two stray quotes may have swallowed other rows, unless the card says what quotes are.
func (r *reader) doubtQuotes() error {
	options := &r.codec.options
	if r.in.Line == r.line+1 || len(r.columns) < 2 || options.Quoted || options.Unquoted {
		return nil
	}
	for line := range strings.Lines(jsonscan.View(r.raw)) {
		if strings.Count(line, r.delimiter) != len(r.columns)-1 {
			return nil
		}
	}
	return fault.Hint(record.BadLine(r.line, "a quoted cell holds lines that look like whole rows"),
		"set quote: none on the card if quotes are ordinary characters here, or quote: needed if this is one cell")
}

// doubtDelimiter refuses a detected delimiter that may be only the middle of one such as ~|~.
func (r *reader) doubtDelimiter() error {
	if r.codec.delimiter != "" || len(r.cells) < 2 || r.cells[0].quoted {
		return nil
	}
	before, _ := utf8.DecodeLastRuneInString(r.cells[0].text)
	after, _ := utf8.DecodeRuneInString(r.cells[1].text)
	if before != after || before >= utf8.RuneSelf || !unicode.IsSymbol(before) && !unicode.IsPunct(before) {
		return nil
	}
	longer := string(before) + r.delimiter + string(after)
	return fault.Hint(record.BadLine(r.line, "the delimiter could be %q or %q", r.delimiter, longer), "set delimiter: on the card")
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

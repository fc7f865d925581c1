package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// A writer turns objects into rows. The first row fixes the columns.
type writer struct {
	delimiter string
	columns   []string
	headless  bool
	formulas  bool
	quoteAll  bool
	lineEnd   string
	defused   *defusal
}

func (c *codec) newWriter() *writer {
	return &writer{
		delimiter: cmp.Or(c.delimiter, ","),
		columns:   c.options.Columns,
		headless:  len(c.options.Columns) > 0,
		formulas:  c.options.Formulas,
		quoteAll:  c.options.QuoteAll,
		lineEnd:   text.LineEnd(c.options.CRLF),
		defused:   &c.defused,
	}
}

// appendMessage appends the header and the rows, with no line end after the last.
func (w *writer) appendMessage(dst []byte, v record.Value) ([]byte, error) {
	rows, err := w.appendRows(nil, v)
	if err != nil || len(rows) == 0 {
		return dst, err
	}
	return append(w.appendHeader(dst), rows[:len(rows)-len(w.lineEnd)]...), nil
}

func (w *writer) appendHeader(dst []byte) []byte {
	if w.headless || w.columns == nil {
		return dst
	}
	for i, name := range w.columns {
		if i > 0 {
			dst = append(dst, w.delimiter...)
		}
		dst = w.protect(append(dst, name...), len(dst), name)
	}
	return append(dst, w.lineEnd...)
}

func (w *writer) appendRows(dst []byte, v record.Value) (_ []byte, err error) {
	if v.Kind() != record.List {
		return w.appendRow(dst, v)
	}
	limit := len(dst) + record.MaxSize
	for _, row := range v.Items() {
		if dst, err = w.appendRow(dst, row); err != nil {
			return nil, err
		}
		if len(dst) > limit {
			return nil, record.ErrOutputTooLarge
		}
	}
	return dst, nil
}

func (w *writer) appendRow(dst []byte, row record.Value) (_ []byte, err error) {
	fields := row.Fields()
	if len(fields) == 0 {
		return nil, notARow(row)
	}
	if w.columns == nil {
		size := 0
		for _, field := range fields {
			size += len(field.Name)
		}
		if size > record.MaxSize {
			return nil, record.ErrOutputTooLarge
		}
		for _, field := range fields {
			w.columns = append(w.columns, strings.Clone(field.Name))
		}
	}
	start, used, byName := len(dst), 0, record.Builder{Fields: fields}
	for i, name := range w.columns {
		if i > 0 {
			dst = append(dst, w.delimiter...)
		}
		at := i
		if at >= len(fields) || fields[at].Name != name {
			var exists bool
			if at, exists = byName.Search(name); !exists {
				dst = w.protect(dst, len(dst), name)
				continue
			}
		}
		used++
		if dst, err = w.appendCell(dst, fields[at].Value, name); err != nil {
			return nil, fmt.Errorf("column %s: %w", record.Excerpt(name), err)
		}
		if len(dst)-start > record.MaxSize {
			return nil, record.ErrOutputTooLarge
		}
	}
	if used < len(fields) {
		return nil, w.strayField(fields)
	}
	return w.endRow(dst, start), nil
}

func (w *writer) endRow(dst []byte, start int) []byte {
	if len(dst) == start {
		dst = append(dst, `""`...) // or readers would pass over it as a blank line
	}
	return append(dst, w.lineEnd...)
}

func notARow(v record.Value) error {
	return fault.Hint(fault.New(fault.BadOutput, "a CSV row must be an object with fields, and this is %s without any", v.Kind()),
		"write the rule as {id: ..., name: ...}, or as a list of such objects")
}

func (w *writer) strayField(fields []record.Field) error {
	var columns record.Builder
	for _, name := range w.columns {
		columns.Slot(name)
	}
	stray := max(0, slices.IndexFunc(fields, func(f record.Field) bool { _, known := columns.Position(f.Name); return !known }))
	return fault.Hint(fault.New(fault.BadOutput, "the field %s is not among the columns (%s)",
		record.Excerpt(fields[stray].Name), strings.Join(w.columns, ", ")),
		"give every row the same fields, with nil for an empty cell")
}

func (w *writer) appendCell(dst []byte, v record.Value, column string) ([]byte, error) {
	start := len(dst)
	dst, err := record.AppendText(dst, v)
	if err != nil {
		return nil, fault.Hint(err, "pick a field of it, or wrap it in toJSON or join")
	}
	if !utf8.Valid(dst[start:]) {
		return nil, text.NotText("CSV")
	}
	return w.protect(dst, start, column), nil
}

// protect quotes the cell at the end of dst if need be, and defuses a formula.
func (w *writer) protect(dst []byte, start int, column string) []byte {
	text := jsonscan.View(dst[start:])
	defuse := !w.formulas && isFormula(text)
	// A spreadsheet may split at any usual delimiter, and so start a cell mid-text.
	if !defuse && !w.quoteAll && !strings.ContainsAny(text, usualDelimiters+"\"\r\n") &&
		!strings.ContainsAny(text, w.delimiter) && !strings.HasPrefix(text, " ") {
		return dst
	}
	text = strings.Clone(text)
	if defuse {
		text = "'" + text
		w.defused.note(column)
	}
	return appendQuoted(dst[:start], text)
}

func appendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	dst = append(dst, strings.ReplaceAll(text, `"`, `""`)...)
	return append(dst, '"')
}

// defusal remembers the first cell that was defused, for one warning.
type defusal struct {
	first   sync.Once
	warning atomic.Pointer[string]
}

func (d *defusal) note(column string) {
	d.first.Do(func() {
		d.warning.Store(new(fmt.Sprintf("a cell in column %s starts like a spreadsheet's formula, as +49 30 1234 does, so it is written with ' before it; "+
			"formulas: true writes such cells as they are", record.Excerpt(column))))
	})
}

// Altered implements format.Alterer.
func (c *codec) Altered() string {
	if warning := c.defused.warning.Load(); warning != nil && c.defused.warning.CompareAndSwap(warning, nil) {
		return *warning
	}
	return ""
}

// isFormula reports whether a spreadsheet might run the cell. Signed numbers,
// with a point or a comma, are only numbers.
func isFormula(text string) bool {
	visible := strings.TrimLeftFunc(text, unicode.IsSpace)
	first, _ := utf8.DecodeRuneInString(visible)
	switch first {
	case '=', '@', '＝', '＠', '＋', '－':
		return true
	case '+', '-':
		_, number := record.ParseNumber(visible)
		return !number && strings.Trim(visible[1:], "0123456789.,") != ""
	}
	return strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "\r")
}

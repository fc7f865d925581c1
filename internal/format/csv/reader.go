package csv

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// hugeRow is the size from which a row of several lines gets all the room that it may need.
const hugeRow = 4 << 20

// A reader turns rows into objects. It is not encoding/csv, which has no
// limit on a row, does not end lines at a CR, and refuses a quote within a cell.
type reader struct {
	codec     *codec
	in        *text.Scanner
	delimiter string

	warnedOfTotal bool

	columns    []string // "" where the header has no name
	named      int
	names      []string // as the header has them
	skipped    string   // the first line that skip has passed over and that is not blank
	header     string
	headerLine int
	padded     bool // the header has spaces around its names, so the cells have too
	width      int  // of the first row, or 0 before it

	line   int
	raw    []byte
	joined []byte
	cells  []cell
}

func (r *reader) Read(_ context.Context, a *record.Arena) (format.Record, error) {
	v, err := r.read(a)
	if err == nil {
		r.warnOfTotal()
	}
	return format.Record{Value: v, Raw: r.raw, Line: r.line}, err
}

func (r *reader) read(a *record.Arena) (record.Value, error) {
	if r.columns == nil {
		if err := r.readHeader(); err != nil {
			return record.Value{}, err
		}
		if err := r.doubtHeader(); err != nil {
			return record.Value{}, err
		}
	}
	for {
		if err := r.readCells(a); err != nil {
			return record.Value{}, err
		}
		again, err := r.repeatsHeader()
		if err != nil {
			return record.Value{}, err
		}
		if again {
			continue
		}
		if err := cmp.Or(r.doubtComment(false), r.doubtQuotes()); err != nil {
			return record.Value{}, err
		}
		return r.object(a)
	}
}

// doubtHeader is no part of readHeader, since a writer must go on under any header that it has written.
func (r *reader) doubtHeader() error {
	if r.headerLine == 0 {
		return nil
	}
	return cmp.Or(r.doubtComment(true), r.doubtQuotes(), r.doubtDelimiter())
}

func (r *reader) readHeader() error {
	r.delimiter = r.codec.delimiter
	for range r.codec.options.Skip {
		line, err := r.in.ReadLine()
		if err != nil {
			return err
		}
		if !r.takeSepLine(jsonscan.View(line)) && r.skipped == "" {
			r.skipped = strings.TrimSpace(string(line))
		}
	}
	if columns := r.codec.options.Columns; len(columns) > 0 {
		r.columns, r.named = columns, len(columns)
		return nil
	}
	if err := r.readCells(nil); err != nil {
		return err
	}
	r.header, r.headerLine = string(r.raw), r.line
	if strings.ContainsRune(r.header, 0) {
		return fault.Hint(record.BadLine(r.line, "the header holds binary data"),
			"save a workbook as CSV first, unpack an archive, or set encoding: on the card")
	}
	if isWebPage(r.header) {
		return fault.Hint(record.BadLine(r.line, "%s is the start of a web page, and not a header", record.Excerpt(r.header)), "check that it is the right file")
	}
	var names record.Builder
	for i, cell := range r.cells {
		name := strings.TrimSpace(cell.text)
		r.columns = append(r.columns, name)
		if name == "" {
			continue
		}
		if _, existed := names.Slot(name); existed {
			return fault.Hint(record.BadLine(r.line, "the header has the column %s twice", record.Excerpt(name)),
				"rename one, or name all of them with columns: and pass over the header with skip: %d", r.line)
		}
		r.padded = r.padded || i > 0 && !cell.quoted && cell.text[0] == ' '
	}
	r.named, r.names = len(names.Fields), slices.Clone(r.columns)
	return nil
}

// takeSepLine obeys the line by which a file tells Excel its delimiter.
func (r *reader) takeSepLine(line string) bool {
	line = strings.TrimPrefix(line, `"`)
	if len(line) < len("sep=;") || !strings.EqualFold(line[:4], "sep=") {
		return false
	}
	delimiter, err := parseDelimiter(line[4:5])
	if err != nil || strings.Trim(line[5:], `" `+delimiter) != "" {
		return false
	}
	r.delimiter = cmp.Or(r.delimiter, strings.Clone(delimiter))
	return true
}

// readCells reads the next row that is not blank.
func (r *reader) readCells(a *record.Arena) error {
	for {
		if err := r.readRow(); err != nil {
			return err
		}
		if r.width == 0 && r.headerLine == 0 && r.takeSepLine(jsonscan.View(r.raw)) {
			continue
		}
		row, delimiter := r.codec.dialect.hide(a.Copy(r.raw)), r.delimiter
		var err error
		if delimiter == "" {
			if delimiter, err = r.chooseDelimiter(row); err != nil {
				return fault.Hint(record.BadLine(r.line, "%v", err), "set delimiter: on the card")
			}
		}
		if r.cells, err = splitCells(r.cells[:0], a, row, delimiter); err != nil {
			return fault.Hint(record.BadLine(r.line, "%v", err), "%s", quoteHint(r.raw, `a quote within a quoted cell is written twice: "5"" nails"`))
		}
		r.codec.dialect.reveal(r.cells)
		filled := slices.ContainsFunc(r.cells, func(c cell) bool { return strings.TrimSpace(c.text) != "" })
		if filled || len(r.columns) == 1 && r.cells[0].quoted {
			r.delimiter = delimiter
			return nil
		}
	}
}

// chooseDelimiter prefers one that gives a cell for each of the card's columns.
func (r *reader) chooseDelimiter(row string) (string, error) {
	if len(r.columns) < 2 {
		return detectDelimiter(row)
	}
	switch fitting := fittingDelimiters(row, len(r.columns)); {
	case len(fitting) == 0:
		return detectDelimiter(row)
	case len(fitting) == 1:
		return fitting[0], nil
	default:
		return "", fmt.Errorf("the delimiter could be %q or %q", fitting[0], fitting[1])
	}
}

// goesOn reports whether the row goes on after a line, and whether it does so within quotes.
func (r *reader) goesOn(line []byte, wasQuoted bool) (more, quoted bool) {
	text := r.codec.dialect.hide(jsonscan.View(line))
	quoted = endsQuoted(text, wasQuoted, r.delimiter)
	return quoted || r.codec.dialect.escapesEnd(text), quoted
}

// readRow passes over comments, and reads as many lines as the row's cells span.
func (r *reader) readRow() (err error) {
	for comment := r.codec.options.Comment; ; {
		r.line = r.in.Line
		if r.raw, err = r.in.ReadLine(); err != nil {
			return err
		}
		if comment == "" || !strings.HasPrefix(jsonscan.View(r.raw), comment) {
			break
		}
	}
	more, quoted := r.goesOn(r.raw, false)
	if !more {
		return nil
	}
	r.joined = append(r.joined[:0], r.raw...)
	for more {
		line, err := r.in.ReadLine()
		if fault.KindOf(err) != fault.Unsorted || err != nil && r.in.Failure() != nil {
			return err
		}
		if err != nil && !quoted {
			return fault.Hint(record.BadLine(r.line, "the data ends with the escape character"), "write it twice, or check whether the file was cut short")
		}
		if err != nil {
			return fault.Hint(record.BadLine(r.line, "a quoted cell has no closing quote"),
				"%s", quoteHint(r.joined, "close it, or check whether the file was cut short"))
		}
		if len(r.joined)+len(line) >= record.MaxSize {
			return fault.Hint(record.BadLine(r.line, "the row is %s", record.OverLimit), "look for a quote that is never closed")
		}
		if len(r.joined) > hugeRow && cap(r.joined) < record.MaxSize {
			// The system supplies pages only as they are filled, whereas outgrown buffers would add up.
			r.joined = append(make([]byte, 0, record.MaxSize), r.joined...)
		}
		r.joined = append(append(r.joined, '\n'), line...)
		more, quoted = r.goesOn(line, quoted)
	}
	r.raw = r.joined
	return nil
}

func (r *reader) object(a *record.Arena) (record.Value, error) {
	if err := r.checkShape(); err != nil {
		return record.Value{}, err
	}
	r.width = cmp.Or(r.width, len(r.cells))
	fields := a.Fields(r.named)[:0]
	for i, cell := range r.cells {
		if i >= len(r.columns) || r.columns[i] == "" {
			continue
		}
		if r.padded && !cell.quoted {
			cell.text = strings.Trim(cell.text, " ")
		}
		value := record.NewUntyped(cell.text)
		if r.delimiter != "," && mayGroupThousands(cell.text) {
			value = record.NewDoubtful(cell.text)
		}
		fields = append(fields, record.Field{Name: r.columns[i], Value: value})
	}
	return record.NewRow(fields), nil
}

// checkShape refuses a row whose cells cannot be matched to columns for certain.
func (r *reader) checkShape() error {
	first := r.width == 0
	if first && r.named > 1 && r.columns[0] == "" && strings.TrimSpace(r.cells[0].text) != "" {
		// Data frames are saved with their row labels under an empty name.
		if !slices.Contains(r.columns, "column1") {
			r.columns[0], r.named = "column1", r.named+1
		}
	}
	if first && r.headerLine > 0 && len(r.columns) == 1 && r.codec.delimiter == "" {
		if other, err := detectDelimiter(r.codec.dialect.hide(jsonscan.View(r.raw))); err != nil || other != r.delimiter {
			return r.misfit("the row has several cells, but the header has one")
		}
	}
	// A delimiter that ends every row is a habit; in one row, it is a stray.
	if len(r.cells) > len(r.columns) && !first && len(r.cells) != r.width {
		return r.ragged()
	}
	for i := range max(len(r.cells), len(r.columns)) {
		named := i < len(r.columns) && r.columns[i] != ""
		switch {
		case i >= len(r.cells):
			if named {
				return r.ragged()
			}
		case named || strings.TrimSpace(r.cells[i].text) == "":
		case i >= len(r.columns):
			return r.ragged()
		default:
			return r.misfit("the cell %s is in a column that has no name", record.Excerpt(r.cells[i].text))
		}
	}
	return nil
}

func (r *reader) ragged() error {
	cells := "cells"
	if len(r.cells) == 1 {
		cells = "cell"
	}
	if r.headerLine == 0 {
		return r.misfit("the row has %d %s, but columns: names %d", len(r.cells), cells, len(r.columns))
	}
	return r.misfit("the row has %d %s, but the header has %d", len(r.cells), cells, len(r.columns))
}

func (r *reader) misfit(problem string, args ...any) error {
	const mend = "give each row a cell for each column, and quote cells that contain %q"
	err := record.BadLine(r.line, problem, args...)
	if r.width == 0 && r.headerLine > 0 {
		return fault.Hint(err, "if line %d (%s) is a title, set skip: on the card to the number of lines above the header; if not, "+mend,
			r.headerLine, record.Excerpt(r.header), r.delimiter)
	}
	return fault.Hint(err, mend, r.delimiter)
}

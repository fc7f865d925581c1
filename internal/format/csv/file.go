package csv

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

func (c *codec) NewEnvelope(format.File) format.Envelope {
	lines := text.Writer{Encoding: c.Encoding, CRLF: c.options.CRLF}
	frame := lines.Frame()
	frame.Kind = "csv " + c.bodies.delimiter + " " + frame.Kind
	if c.bodies.headless {
		frame.Kind += string(appendParts(nil, c.options.Columns...))
		return frame
	}
	return &envelope{Frame: frame, codec: c, lines: lines, rows: c.newWriter()}
}

// AppendLine implements format.Liner.
func (c *codec) AppendLine(dst []byte, line string) ([]byte, error) {
	return text.Writer{Encoding: c.Encoding, CRLF: c.options.CRLF}.AppendLine(dst, line)
}

// AppendLoose implements format.LooseWriter. The row has the object's own fields, whatever the card's columns are.
func (c *codec) AppendLoose(dst []byte, v record.Value) ([]byte, error) {
	w := c.newWriter()
	w.columns = nil
	out, err := w.appendRow(dst, v)
	if err != nil {
		return nil, err
	}
	return c.Finish(out, len(dst), false)
}

// envelope keeps one file's rows under one header. The first row gives the columns.
type envelope struct {
	format.Frame
	codec *codec
	lines text.Writer
	rows  *writer // has the file's columns and delimiter
	// asIs is the names of a row that needs no change, or nil if the file has another delimiter than the card.
	asIs []byte

	// places holds, for each column, the cell that a row with these names has for it, or -1.
	names  []byte
	places []int
	cells  []cell
}

func (e *envelope) use(delimiter string, columns []string) {
	e.rows.delimiter, e.rows.columns = delimiter, columns
	if delimiter == e.codec.bodies.delimiter {
		e.asIs = appendParts(nil, columns...)
	}
}

func (e *envelope) Begin(dst, body []byte) ([]byte, error) {
	if len(body) > 0 {
		first, _ := cutRow(body)
		if e.rows.columns == nil || e.place(first.names) != nil {
			e.use(e.rows.delimiter, splitParts(first.names))
		}
	}
	return e.codec.Finish(e.rows.appendHeader(dst), len(dst), true)
}

// Follow implements format.Successor, so that a first row which leaves fields out does not change the columns.
func (e *envelope) Follow(previous []byte) { e.Restore(previous) }

// Continue gives the rows the file's columns and delimiter.
func (e *envelope) Continue(existing *io.SectionReader) ([]byte, error) {
	in, err := e.lines.Reopen(existing)
	if err != nil {
		return nil, err
	}
	found := reader{codec: e.codec, in: in}
	err = found.readHeader()
	if errors.Is(err, io.EOF) {
		// Only an empty file gets a header, and without one the first row would pass for it.
		return nil, fault.Hint(errors.New("the file has no header row, and is not empty"), "remove the file, or give it a header")
	}
	if err != nil {
		return nil, err
	}
	for i, name := range found.columns {
		if original, ok := strings.CutPrefix(name, "'"); ok && !e.rows.formulas && isFormula(original) {
			found.columns[i] = original
		}
	}
	e.use(found.delimiter, found.columns)
	return e.lines.MissingLineEnd(existing)
}

// State is a part each for the kind of file, its delimiter and its columns.
func (e *envelope) State() []byte {
	return appendParts(appendParts(nil, string(e.Frame.State()), e.rows.delimiter), e.rows.columns...)
}

func (e *envelope) Restore(state []byte) bool {
	parts := splitParts(state)
	if len(parts) < 3 || !e.Frame.Restore([]byte(parts[0])) {
		return false
	}
	e.use(parts[1], parts[2:])
	return true
}

func (e *envelope) Wrap(dst, body []byte) (_ []byte, err error) {
	for len(body) > 0 && err == nil {
		var row rowBody
		row, body = cutRow(body)
		if bytes.Equal(row.names, e.asIs) {
			dst = append(dst, row.encoded...)
		} else {
			dst, err = e.rearrange(dst, row)
		}
	}
	return dst, err
}

// rearrange appends a row whose fields are not the file's columns in their order.
func (e *envelope) rearrange(dst []byte, row rowBody) (_ []byte, err error) {
	if err := e.place(row.names); err != nil {
		return nil, err
	}
	w, start := e.rows, len(dst)
	e.cells, err = splitCells(e.cells[:0], nil, strings.TrimSuffix(jsonscan.View(row.cells), w.lineEnd), e.codec.bodies.delimiter)
	if err != nil {
		return nil, err
	}
	for i, at := range e.places {
		if i > 0 {
			dst = append(dst, w.delimiter...)
		}
		var c cell
		if at >= 0 {
			c = e.cells[at]
		}
		if c.quoted && c.text != "" {
			dst = appendQuoted(dst, c.text)
		} else {
			dst = w.protect(append(dst, c.text...), len(dst), w.columns[i])
		}
	}
	return e.codec.Finish(w.endRow(dst, start), start, false)
}

// place finds the column for each of a row's names.
func (e *envelope) place(names []byte) error {
	if bytes.Equal(names, e.names) {
		return nil
	}
	var row record.Builder
	for _, name := range splitParts(names) {
		row.Append(name, record.Value{})
	}
	e.names, e.places = e.names[:0], e.places[:0]
	placed := make([]bool, len(row.Fields))
	for _, column := range e.rows.columns {
		at, exists := row.Position(column)
		if exists {
			placed[at] = true
		} else {
			at = -1
		}
		e.places = append(e.places, at)
	}
	if slices.Contains(placed, false) {
		return format.Misfit{Reason: e.rows.strayField(row.Fields)}
	}
	e.names = append(e.names, names...)
	return nil
}

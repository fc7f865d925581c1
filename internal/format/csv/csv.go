// Package csv is the format csv: rows under a header, or under the card's columns.
package csv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// Format is its row in the table of formats.
var Format = &format.Format{Name: "csv", Rows: true, New: fromCard, Keys: []format.Key{
	text.EncodingKey,
	{Name: "delimiter"},
	{Name: "columns"},
	{Name: "skip", Side: "input", Default: "0"},
	{Name: "quote", Side: "input"},
	{Name: "escape", Side: "input"},
	{Name: "comment", Side: "input"},
	{Name: "formulas", Side: "output", Default: "false"},
	{Name: "quote", Side: "output", Default: "needed"},
	text.LineEndKey,
}}

// Options are a card's keys.
type Options struct {
	Delimiter string   // if empty, detected on reading and a comma on writing
	Encoding  string   // if empty, UTF-8; on reading a byte order mark comes first
	Columns   []string // for data that has no header row

	Skip       int    // lines above the header
	Unquoted   bool   // quotes in the input are ordinary characters
	Quoted     bool   // they enclose cells, even those that look like whole rows
	Escape     string // makes the quote or delimiter after it ordinary
	Comment    string // starts the lines that are passed over
	NoComments bool   // a line that looks like a comment is a row

	Formulas bool // cells such as =A1 are written as they are
	QuoteAll bool // every cell is written in quotes
	CRLF     bool
}

func fromCard(c format.Card) (format.Codec, error) {
	o := Options{Encoding: c.Get("encoding").Text(), Delimiter: c.Get("delimiter").Text(), Columns: c.Get("columns").Texts()}
	if c.Output {
		o.Formulas = c.Get("formulas").Bool(false)
		o.QuoteAll = c.Get("quote").Choice("needed", "all") == "all"
		o.CRLF = text.WantsCRLF(c)
		return New(o)
	}
	o.Skip = c.Get("skip").Int(0, 0, math.MaxInt32)
	quote := c.Get("quote").Choice("none", "needed")
	o.Unquoted, o.Quoted = quote == "none", quote == "needed"
	o.Escape = c.Get("escape").Text()
	comment := c.Get("comment")
	switch {
	case c.Fields.Present() && comment.Blank():
		comment.Fail(`comment is empty; write "#" in quotes, or YAML takes it for a comment of its own`)
	case comment.Text() == "none":
		o.NoComments = true
	default:
		o.Comment = comment.Text()
	}
	return New(o)
}

type codec struct {
	text.Encoding
	options   Options
	delimiter string
	dialect   *dialect
	defused   defusal
	// bodies is shared by all bursts, so it never learns columns.
	bodies *writer
}

// New checks the options.
func New(o Options) (_ format.Codec, err error) {
	for i, name := range o.Columns {
		if name == "" || slices.Contains(o.Columns[:i], name) {
			return nil, fmt.Errorf("column %d (%q) needs a name of its own", i+1, name)
		}
	}
	c := &codec{options: o}
	c.delimiter, err = parseDelimiter(o.Delimiter)
	if err != nil {
		return nil, err
	}
	c.dialect, err = newDialect(o, c.delimiter)
	if err != nil {
		return nil, err
	}
	c.bodies = c.newWriter()
	c.Encoding, err = text.Named(o.Encoding)
	return c, err
}

// Decode gives a row, or a list if there are several.
func (c *codec) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	data, err := c.Transcode(data)
	rows := reader{codec: c, in: text.ScannerOf(data)}
	var items []record.Value
	for err == nil {
		var row record.Value
		if row, err = rows.read(a); err == nil {
			items = append(items, row)
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return record.Value{}, err
	case len(items) == 0:
		// Most likely the one line was data, which must not vanish as a header.
		return record.Value{}, fault.Hint(fault.New(fault.BadInput, "the CSV message has no row under its header"),
			"if messages have no header, name their cells with columns: on the card")
	case len(items) == 1:
		return items[0], nil
	}
	return record.NewList(items), nil
}

func (c *codec) Encode(_ context.Context, dst []byte, v record.Value) ([]byte, error) {
	out, err := c.newWriter().appendMessage(dst, v)
	if err != nil {
		return nil, err
	}
	return c.Finish(out, len(dst), true)
}

func (c *codec) NewReader(file io.Reader, warn func(string)) format.Reader {
	in := c.NewScanner(file)
	in.Warn = warn
	return &reader{codec: c, in: in}
}

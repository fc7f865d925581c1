// Package csv is the format csv: rows under a header, or under the card's columns.
package csv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// Format is its row in the table of formats.
var Format = &format.Format{Name: "csv", Rows: true, New: newCodec, Keys: []format.Key{
	text.EncodingKey,
	{Name: "delimiter", Read: func(o *format.Options, v yamlfile.Value) { o.Delimiter = v.Text() }},
	{Name: "columns", Read: func(o *format.Options, v yamlfile.Value) { o.Columns = v.Texts() }},
	{Name: "skip", Side: "input", Read: func(o *format.Options, v yamlfile.Value) { o.Skip = v.Int(0, 0, math.MaxInt32) }},
	{Name: "quote", Side: "input", Read: func(o *format.Options, v yamlfile.Value) {
		choice := v.Choice("none", "needed")
		o.Unquoted, o.Quoted = choice == "none", choice == "needed"
	}},
	{Name: "escape", Side: "input", Read: func(o *format.Options, v yamlfile.Value) { o.Escape = v.Text() }},
	{Name: "comment", Side: "input", Read: func(o *format.Options, v yamlfile.Value) {
		switch start := v.Text(); {
		case v.Blank():
			v.Fail(`comment is empty; write "#" in quotes, or YAML takes it for a comment of its own`)
		case start == "none":
			o.NoComments = true
		default:
			o.Comment = start
		}
	}},
	{Name: "formulas", Side: "output", Read: func(o *format.Options, v yamlfile.Value) { o.Formulas = v.Bool(false) }},
	{Name: "quote", Side: "output", Read: func(o *format.Options, v yamlfile.Value) { o.QuoteAll = v.Choice("needed", "all") == "all" }},
	text.LineEndKey,
}}

type codec struct {
	text.Encoding
	options   format.Options
	delimiter string
	dialect   *dialect
	defused   defusal
}

func newCodec(o format.Options) (_ format.Codec, err error) {
	for i, name := range o.Columns {
		if name == "" || slices.Contains(o.Columns[:i], name) {
			return nil, fmt.Errorf("column %d (%q) needs a name of its own", i+1, name)
		}
	}
	c := &codec{options: o}
	if c.delimiter, err = parseDelimiter(o.Delimiter); err == nil {
		c.dialect, err = newDialect(o, c.delimiter)
	}
	if err == nil {
		c.Encoding, err = text.Named(o.Encoding)
	}
	return c, err
}

// Decode gives a row, or a list if there are several.
func (c *codec) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	data, err := c.Transcode(data)
	rows := reader{codec: c, in: text.InputOf(data)}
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
	in := c.NewInput(file)
	in.Warn = warn
	return &reader{codec: c, in: in}
}

func (c *codec) NewWriter() format.Writer { return &fileWriter{codec: c, rows: c.newWriter()} }

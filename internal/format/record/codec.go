package record

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
)

// Format is the syntax of a card's data.
type Format uint8

// The formats. Lines is the one that map files call text.
const (
	Bytes Format = iota
	Lines
	JSON
	XML
	CSV
)

var formatNames = []string{"bytes", "text", "json", "xml", "csv"}

func (f Format) String() string { return formatNames[f] }

// ParseFormat returns the format with the given name, in any letter case.
func ParseFormat(name string) (Format, error) {
	i := slices.Index(formatNames, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return 0, fault.Hint(fmt.Errorf("unknown format %q", name), "use bytes, text, json, xml or csv")
	}
	return Format(i), nil
}

// Options are a card's settings for its format.
type Options struct {
	Format    Format
	Delimiter string   // CSV; if empty, detected on reading and a comma on writing
	Encoding  string   // if empty, detected on reading and UTF-8 on writing
	Columns   []string // CSV that has no header row
	Skip      int      // lines above a CSV header
	Formulas  bool     // write CSV cells such as =A1 as they are
	Lists     []string // XML elements that are lists even when there is one
}

// Codec reads and writes one format. It is safe for concurrent use.
type Codec struct {
	options   Options
	delimiter string
	charset   *charset // nil unless the options name one
}

// NewCodec checks the options, and refuses any that the format has no use for.
func NewCodec(o Options) (*Codec, error) {
	for _, option := range []struct {
		name   string
		given  bool
		format Format
	}{
		{"delimiter", o.Delimiter != "", CSV},
		{"columns", len(o.Columns) > 0, CSV},
		{"skip", o.Skip != 0, CSV},
		{"formulas", o.Formulas, CSV},
		{"lists", len(o.Lists) > 0, XML},
	} {
		if option.given && o.Format != option.format {
			return nil, fmt.Errorf("%s needs format %s, and this card's format is %s", option.name, option.format, o.Format)
		}
	}
	if o.Encoding != "" && o.Format == Bytes {
		return nil, fault.Hint(errors.New("bytes have no encoding"), "set format to text, json, xml or csv")
	}
	if o.Skip < 0 {
		return nil, fmt.Errorf("skip is %d, and cannot be negative", o.Skip)
	}
	for i, name := range o.Columns {
		if name == "" || slices.Contains(o.Columns[:i], name) {
			return nil, fmt.Errorf("column %d (%q) needs a name of its own", i+1, name)
		}
	}
	delimiter, err := parseDelimiter(o.Delimiter)
	if err != nil {
		return nil, err
	}
	c := &Codec{options: o, delimiter: delimiter}
	if o.Encoding != "" {
		if c.charset, err = findCharset(o.Encoding); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Decode reads one message. Nil data, a tombstone, is nil in every format.
// Errors are fault.BadInput.
func (c *Codec) Decode(a *Arena, data []byte) (Value, error) {
	switch {
	case data == nil:
		return Value{}, nil
	case len(data) > MaxSize:
		return Value{}, fault.New(fault.BadInput, "the message is %s", overLimit)
	case c.options.Format == Bytes:
		return NewBinary(a.borrow(data)), nil
	case c.options.Format == XML:
		return c.decodeXML(data)
	}
	data, script, err := transcode(data, c.charset)
	if err != nil {
		return Value{}, err
	}
	switch c.options.Format {
	case JSON:
		// JSON between programs is UTF-8, so other bytes are damage, not a dialect.
		return ParseJSON(a, a.borrow(data))
	case CSV:
		return c.decodeCSV(a, data, script)
	default:
		if data, err = script.toUTF8(data, 1); err != nil {
			return Value{}, err
		}
		return NewUntyped(a.borrow(data)), nil
	}
}

func (c *Codec) decodeCSV(a *Arena, data []byte, script script) (Value, error) {
	rows := csvReader{codec: c, in: &input{data: data, err: io.EOF, line: 1, script: script}}
	var items []Value
	for {
		row, err := rows.read(a)
		switch {
		case err == nil:
			items = append(items, row)
		case !errors.Is(err, io.EOF):
			return Value{}, err
		case len(items) == 0:
			// Most likely the one line was data, which must not vanish as a header.
			return Value{}, fault.Hint(fault.New(fault.BadInput, "the CSV message has no row under its header"),
				"if messages have no header, name their cells with columns: on the card")
		case len(items) == 1:
			return items[0], nil
		default:
			return NewList(items), nil
		}
	}
}

// Append appends v as one message. Errors are fault.BadOutput.
func (c *Codec) Append(dst []byte, v Value) ([]byte, error) {
	start := len(dst)
	var err error
	if c.options.Format == CSV {
		dst, err = c.newCSVWriter().appendMessage(dst, v)
	} else {
		dst, err = c.appendValue(dst, v)
	}
	if err != nil {
		return nil, err
	}
	return c.finish(dst, start, c.charset.mark())
}

func (c *Codec) appendValue(dst []byte, v Value) ([]byte, error) {
	switch c.options.Format {
	case JSON:
		return AppendJSON(dst, v)
	case XML:
		return appendXML(dst, v, c.charset)
	default:
		out, err := AppendText(dst, v)
		return out, fault.Hint(err, "set format to json, xml or csv on the card, or use toJSON")
	}
}

// finish puts what follows start into the card's encoding, behind mark.
func (c *Codec) finish(dst []byte, start int, mark string) ([]byte, error) {
	if c.charset != nil {
		encoded, err := c.charset.encode(dst[start:])
		if err != nil {
			return nil, err
		}
		dst = append(append(dst[:start], mark...), encoded...)
	}
	if len(dst)-start > MaxSize {
		return nil, fault.New(fault.BadOutput, "the output is %s", overLimit)
	}
	return dst, nil
}

// AppendText appends a single value as plain text. Nil appends nothing, and a
// list or an object is fault.BadOutput.
func AppendText(dst []byte, v Value) ([]byte, error) {
	switch v = v.Content(); v.kind {
	case Nil:
		return dst, nil
	case Text:
		return append(dst, v.chars()...), nil
	case Number:
		return appendNumber(dst, v), nil
	case Bool:
		return appendBool(dst, v), nil
	case Time:
		return v.Time().AppendFormat(dst, time.RFC3339Nano), nil
	case Duration:
		return append(dst, v.Duration().String()...), nil
	default:
		return nil, fault.New(fault.BadOutput, "%s cannot be written as plain text", v.kind)
	}
}

func appendBool(dst []byte, v Value) []byte { return strconv.AppendBool(dst, v.n != 0) }

const (
	overLimit = "larger than the limit of 128 MiB"
	tooDeep   = "nested deeper than the limit of 200 levels"
)

// badLine is the error for input that is wrong at a line.
func badLine(line int, format string, args ...any) error {
	return fault.New(fault.BadInput, "line %d: %s", line, fmt.Sprintf(format, args...))
}

// Excerpt quotes the start of s for an error message.
func Excerpt(s string) string {
	const most = 40
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q...", most, s)
	}
	return strconv.Quote(s)
}

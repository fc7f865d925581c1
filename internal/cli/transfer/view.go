package transfer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/query"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
)

// View says which messages get writes, and what of them. The zero value writes all, as they are.
type View struct {
	Where, Print string // rules
	Pretty       bool
}

// viewer carries out a View.
type viewer struct {
	filter  *query.Filter
	print   *query.Rule
	pretty  bool
	newline bool // follows each result of print
	shown   header.Message
	text    bytes.Buffer
}

// newViewer also returns the format to write in, and may turn off the commits of s.
func newViewer(con *console.Console, view View, s *commands.Consumer, format header.Format) (v *viewer, _ header.Format, err error) {
	framed := isFramed(header.Options{Format: format, Layout: s.Layout})
	if view.Pretty && (framed || format != "") {
		return nil, "", fault.Refuse("--pretty has a layout of its own", "leave out --format, -HDR and -LMM")
	}
	v = &viewer{pretty: view.Pretty, newline: view.Print != "" && format == "" && !framed}
	if v.filter, err = query.NewFilter(view.Where, s, con.Warn); err != nil {
		return nil, "", err
	}
	if view.Print != "" {
		v.print, err = query.Compile("--print", view.Print)
	}
	if v.pretty || v.newline {
		format = header.Raw
	}
	return v, format, err
}

// selection returns the hook of get.Options, or nil if there is nothing for it to do.
func (v *viewer) selection() func(*schema.Decoded) (*header.Message, error) {
	if v.filter == nil && v.print == nil && !v.pretty {
		return nil
	}
	return v.show
}

func (v *viewer) show(m *schema.Decoded) (_ *header.Message, err error) {
	if matches, err := v.filter.Matches(m); !matches {
		return nil, err
	}
	v.shown = m.Message
	if v.print != nil {
		if v.shown.Value, err = v.print.Text(m); err != nil {
			return nil, err
		}
	}
	v.text.Reset()
	switch {
	case v.pretty:
		writePretty(&v.text, &v.shown)
	case v.newline:
		v.text.Write(v.shown.Value)
	default:
		return &v.shown, nil
	}
	v.text.WriteByte('\n')
	v.shown.Value = v.text.Bytes()
	return &v.shown, nil
}

// writePretty lays a message out for people. Only its first line starts at the margin, so no content can pass for another message.
func writePretty(out *bytes.Buffer, m *header.Message) {
	fmt.Fprintf(out, "%s  %s\n", query.Place(m), time.UnixMilli(m.Timestamp).UTC().Format("2006-01-02T15:04:05.000Z"))
	if m.Key != nil {
		fmt.Fprintf(out, "  key: %s\n", console.Printable(string(m.Key)))
	}
	for _, field := range m.Headers {
		fmt.Fprintf(out, "  header %s: %s\n", console.Printable(string(field.Key)), console.Printable(string(orNull(field.Value))))
	}
	value := orNull(m.Value)
	var indented bytes.Buffer
	if json.Indent(&indented, value, "", "  ") == nil {
		value = indented.Bytes()
	}
	for line := range bytes.Lines(value) {
		fmt.Fprintf(out, "  %s\n", console.PrintableLines(string(bytes.TrimRight(line, "\r\n"))))
	}
}

func orNull(data []byte) []byte {
	if data == nil {
		return []byte("(null)")
	}
	return data
}

package csv

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
)

// A dialect hides the quotes and delimiters that a card declares to be mere text, so that
// one splitter serves all files. Each becomes a byte that UTF-8 lacks, until the row is split.
// The nil dialect is that of RFC 4180.
type dialect struct {
	hider, revealer *strings.Replacer
	escape          string
}

func newDialect(o Options, delimiter string) (*dialect, error) {
	if o.Escape != "" && (utf8.RuneCountInString(o.Escape) > 1 || strings.ContainsAny(o.Escape, usualDelimiters+delimiter+"\r\n")) {
		return nil, fault.Hint(errors.New("escape must be one character that is no delimiter"), `the usual one is escape: '\'`)
	}
	var hide, reveal []string
	add := func(written, meant string) {
		standIn := string([]byte{0xf5 + byte(len(hide)/2)})
		hide, reveal = append(hide, written, standIn), append(reveal, standIn, meant)
	}
	if o.Escape == `"` { // a doubled quote is always read
		o.Escape = ""
	}
	if o.Escape != "" {
		for _, special := range slices.Concat([]string{`"`, o.Escape, "\n"}, delimitersFor(delimiter)) {
			add(o.Escape+special, special)
		}
	}
	if o.Unquoted {
		add(`"`, `"`)
	}
	if hide == nil {
		return nil, nil
	}
	return &dialect{hider: strings.NewReplacer(hide...), revealer: strings.NewReplacer(reveal...), escape: o.Escape}, nil
}

func (d *dialect) hide(row string) string {
	if d == nil {
		return row
	}
	return d.hider.Replace(row)
}

func (d *dialect) reveal(cells []cell) {
	if d == nil {
		return
	}
	for i := range cells {
		cells[i].text = d.revealer.Replace(cells[i].text)
	}
}

// escapesEnd reports whether a line that has been through hide goes on in the next.
func (d *dialect) escapesEnd(line string) bool {
	return d != nil && d.escape != "" && strings.HasSuffix(line, d.escape)
}

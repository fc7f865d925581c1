package edi

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// Delimiters are the special characters of an interchange. Each is one character as its file has it,
// which may be a byte that is not UTF-8, or "" if the interchange has none.
type Delimiters struct {
	Element, Component, Repeat, Terminator string
	// Release and Decimal are EDIFACT's.
	Release, Decimal string
	// LineEnd is what follows each terminator: "", "\n" or "\r\n".
	LineEnd string
}

// noteSeparator cannot be a delimiter, as no letter can.
const noteSeparator = "x"

// note spells the delimiters for the header of an interchange to carry.
func (d Delimiters) note() string {
	return strings.Join([]string{d.Element, d.Component, d.Repeat, d.Terminator, d.Release, d.Decimal, d.LineEnd}, noteSeparator)
}

// delimitersOf returns those of the interchange that an ISA or a UNB was read from or answers. One that a rule made has none.
func delimitersOf(header record.Value) (d Delimiters, known bool) {
	parts := strings.Split(header.Note(), noteSeparator)
	if len(parts) != 7 {
		return d, false
	}
	return Delimiters{parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6]}, true
}

func canDelimit(mark string) bool {
	if len(mark) != 1 {
		return false
	}
	r := rune(mark[0])
	return r < utf8.RuneSelf && r != ' ' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// usualDelimiters are those of an interchange for which nobody has chosen any.
func (d *dialect) usualDelimiters() Delimiters {
	if d == x12 {
		// A colon is common too, but X12 could then carry no time of day and no address of a web page.
		return Delimiters{Element: "*", Component: ">", Repeat: "^", Terminator: "~"}
	}
	return Delimiters{Element: "+", Component: ":", Repeat: "*", Terminator: "'", Release: "?", Decimal: "."}
}

// over returns d, with those of base where it has none. The line end is that of base.
func (d Delimiters) over(base Delimiters) Delimiters {
	return Delimiters{
		Element: cmp.Or(d.Element, base.Element), Component: cmp.Or(d.Component, base.Component),
		Repeat: cmp.Or(d.Repeat, base.Repeat), Terminator: cmp.Or(d.Terminator, base.Terminator),
		Release: cmp.Or(d.Release, base.Release), Decimal: cmp.Or(d.Decimal, base.Decimal), LineEnd: base.LineEnd,
	}
}

func (d Delimiters) checkDistinct() error {
	marks := []string{d.Element, d.Component, d.Repeat, d.Terminator, d.Release, d.Decimal}
	for i, mark := range marks {
		for _, other := range marks[:i] {
			if mark != "" && mark == other {
				return fault.Hint(fault.New(fault.BadOutput, "%q stands for two delimiters", mark), "give each a character of its own under delimiters")
			}
		}
	}
	return nil
}

// reserved returns the delimiters that data cannot hold as they are. Every interchange has the first three, and the others may be "".
func (d Delimiters) reserved() []string {
	return []string{d.Element, d.Component, d.Terminator, d.Repeat, d.Release}
}

// usable reports whether the delimiters can be told from each other and from data.
func (d Delimiters) usable() bool {
	all := d.reserved()
	const required = 3
	for i, delimiter := range all {
		if delimiter == "" && i >= required {
			continue
		}
		if delimiter == "" || delimiter == " " || isAlphanumeric(delimiter[0]) || slices.Contains(all[:i], delimiter) {
			return false
		}
	}
	return true
}

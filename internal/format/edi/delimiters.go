package edi

import (
	"strings"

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

// Package copybook reads the data descriptions of COBOL, and works out where each field of a record is.
package copybook

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"kafka-adapter/internal/fault"
)

// The limits on a layout.
const (
	MaxRecord = 1 << 20 // bytes
	MaxItems  = 20_000
	MaxDigits = 38
)

// ErrTooManyItems means that a layout has gone past MaxItems.
var ErrTooManyItems = fmt.Errorf("the layout has more than the limit of %d fields", MaxItems)

// Kind is how an item is stored.
type Kind uint8

// The kinds of item.
const (
	Group  Kind = iota
	Text        // PIC X
	Zoned       // PIC 9: a byte for each digit
	Edited      // a number as it is printed, such as ZZ9.99-
	Packed      // COMP-3
	Binary      // COMP
	Native      // COMP-5: a binary that may exceed its picture
	Float       // COMP-1 and COMP-2
)

// Item is a field or a group of fields.
type Item struct {
	Name     string // "" for FILLER
	Line     int
	Kind     Kind
	Parent   *Item
	Children []*Item
	// Type is its picture and usage, for people.
	Type string

	// Offset counts from 0, with every table at its largest. In a table, it and Size are those of the first entry.
	Offset, Size int
	// Redefines says that it shares its bytes with the item before it.
	Redefines bool
	// Max is 0 unless it is a table. Counter is the field that says how many entries it has, if any does.
	Min, Max int
	Counter  *Item

	// A number is its Digits, divided by 10 to the power of Scale.
	Digits, Scale             int
	Signed                    bool
	SignLeading, SignSeparate bool
	BlankWhenZero             bool
	Mask                      Mask // of an Edited number
	Justified                 bool
	Value                     Literal

	clauses
}

// Literal is what a VALUE clause gives.
type Literal struct {
	Text   string
	Raw    bool // Text is bytes, in no encoding
	Repeat bool // it fills the field
}

// Label names the item in a message.
func (it *Item) Label() string {
	if it.Name == "" {
		return "FILLER"
	}
	return it.Name
}

// Span is the size of all its entries.
func (it *Item) Span() int { return it.Size * max(it.Max, 1) }

// Walk calls visit with the item and all below it, in the copybook's order.
func (it *Item) Walk(visit func(*Item)) {
	visit(it)
	for _, child := range it.Children {
		child.Walk(visit)
	}
}

// Holds reports whether other is the item or lies below it.
func (it *Item) Holds(other *Item) bool {
	for other != nil && other != it {
		other = other.Parent
	}
	return other != nil
}

// Nearest returns the first of the candidates that share the smallest group with the item.
func (it *Item) Nearest(candidates []*Item) *Item {
	for group := it; group != nil; group = group.Parent {
		for _, candidate := range candidates {
			if group.Holds(candidate) {
				return candidate
			}
		}
	}
	return nil
}

// Layout is what a copybook describes.
type Layout struct {
	// Root is the one 01 level, or a group without a name above what the copybook has.
	Root *Item
	// Several says that the children of Root are 01 levels, of which a record is one.
	Several bool
}

// Parse reads a copybook in fixed or free form.
func Parse(source string) (*Layout, error) {
	free, freeErr := parseLines(freeForm(source))
	lines, isFixed := fixedForm(source)
	if !isFixed {
		return free, freeErr
	}
	fixed, fixedErr := parseLines(lines)
	switch {
	case freeErr != nil && fixedErr != nil && lineOf(freeErr) > lineOf(fixedErr):
		return nil, freeErr
	case freeErr != nil:
		return fixed, fixedErr
	case fixedErr == nil && !reflect.DeepEqual(free, fixed):
		return nil, fault.Hint(errors.New("the copybook gives one layout in fixed form and another in free form"),
			"put the * of each comment in column 7, clear columns 1 to 6, and end each line by column 72")
	}
	return free, nil
}

// mistake is an error in a copybook. Its line is 0 for a field that a card lists.
type mistake struct {
	line int
	text string
}

func (m *mistake) Error() string {
	if m.line == 0 {
		return m.text
	}
	return fmt.Sprintf("line %d: %s", m.line, m.text)
}

func mistakeAt(line int, format string, args ...any) error {
	return &mistake{line, fmt.Sprintf(format, args...)}
}

func (it *Item) mistake(format string, args ...any) error {
	return mistakeAt(it.Line, "%s: %s", it.Label(), fmt.Sprintf(format, args...))
}

func lineOf(err error) int {
	if m, ok := errors.AsType[*mistake](err); ok {
		return m.line
	}
	return 0
}

// Fold spells alike the names that differ only in letter case, spaces, hyphens and underscores.
func Fold(name string) string { return strings.ToUpper(separators.Replace(name)) }

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

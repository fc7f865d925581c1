package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// usualDelimiters are the ones that are detected.
const usualDelimiters = ",;\t|"

func parseDelimiter(name string) (string, error) {
	switch strings.ToLower(name) {
	case "comma":
		return ",", nil
	case "semicolon":
		return ";", nil
	case "tab", `\t`:
		return "\t", nil
	case "pipe":
		return "|", nil
	}
	if utf8.RuneCountInString(name) > 1 || strings.ContainsAny(name, "\"\r\n\ufffd") {
		return "", fault.Hint(fmt.Errorf("%q cannot be a delimiter", name),
			"give one character, or comma, semicolon, tab or pipe")
	}
	return name, nil
}

// detectDelimiter returns the usual delimiter that cuts a row into the most
// cells, and a comma if none does.
func detectDelimiter(row string) (string, error) {
	best, rival, most := ",", "", 1
	for _, candidate := range strings.Split(usualDelimiters, "") {
		cells, err := splitCells(nil, nil, row, candidate)
		switch {
		case err != nil:
		case len(cells) > most:
			best, rival, most = candidate, "", len(cells)
		case len(cells) == most && most > 1:
			rival = candidate
		}
	}
	if rival != "" {
		return "", fmt.Errorf("the delimiter could be %q or %q", best, rival)
	}
	return best, nil
}

// endsQuoted reports whether a line ends inside a quoted cell, given whether it
// starts in one. Any of the delimiters' characters may end a cell.
func endsQuoted(line string, quoted bool, delimiters string) bool {
	for from := 0; ; {
		i := strings.IndexByte(line[from:], '"')
		if i < 0 {
			return quoted
		}
		i += from
		from = i + 1
		switch {
		case !quoted:
			quoted = startsCell(line[:i], delimiters)
		case strings.HasPrefix(line[from:], `"`):
			from++
		default:
			quoted = false
		}
	}
}

// startsCell reports whether only padding has come since the last delimiter.
func startsCell(before, delimiters string) bool {
	if delimiters != " " {
		before = strings.TrimRight(before, " ")
	}
	last, size := utf8.DecodeLastRuneInString(before)
	return size == 0 || strings.ContainsRune(delimiters, last)
}

type cell struct {
	text   string
	quoted bool
}

// splitCells appends the cells of a row. A quote opens a cell only at its
// start, so 5" nails needs no quoting.
func splitCells(cells []cell, a *record.Arena, row, delimiter string) ([]cell, error) {
	padding := " "
	if delimiter == padding {
		padding = ""
	}
	for more := true; more; {
		content, quoted := strings.CutPrefix(strings.TrimLeft(row, padding), `"`)
		if !quoted {
			content, row, more = strings.Cut(row, delimiter)
			cells = append(cells, cell{text: content})
			continue
		}
		content, rest, closed := unquote(a, content)
		if !closed {
			return nil, errors.New("a quoted cell has no closing quote")
		}
		cells = append(cells, cell{text: content, quoted: true})
		if row, more = strings.CutPrefix(strings.TrimLeft(rest, padding), delimiter); !more && row != "" {
			return nil, fmt.Errorf("%s follows the closing quote of cell %d", record.Excerpt(row), len(cells))
		}
	}
	return cells, nil
}

// unquote cuts s at the quote that closes it.
func unquote(a *record.Arena, s string) (content, rest string, closed bool) {
	end, doubled := 0, false
	for {
		i := strings.IndexByte(s[end:], '"')
		if i < 0 {
			return "", "", false
		}
		if end += i; !strings.HasPrefix(s[end+1:], `"`) {
			break
		}
		end, doubled = end+2, true
	}
	if !doubled {
		return s[:end], s[end+1:], true
	}
	out := a.Room(end)
	for i := 0; i < end; i++ {
		if out = append(out, s[i]); s[i] == '"' {
			i++
		}
	}
	return jsonscan.View(out), s[end+1:], true
}

// mayGroupThousands reports whether s, such as 1.234, is a whole number where
// the comma is the decimal mark.
func mayGroupThousands(s string) bool {
	s = strings.TrimLeft(strings.TrimSpace(s), "+-")
	point := len(s) - len(".234")
	return point >= 1 && point <= 3 && s[point] == '.' && s[0] != '0' &&
		jsonscan.DigitsEnd(s, 0) == point && jsonscan.DigitsEnd(s, point+1) == len(s)
}

var totalLabels = []string{"total", "totals", "subtotal", "grand total", "sum", "summe", "gesamt", "totaal", "totale"}

// totalLabel returns the first cell that is not blank, and whether it marks a row of sums.
func totalLabel(cells []cell) (label string, is bool) {
	for _, c := range cells {
		if label = strings.TrimSpace(c.text); label != "" {
			break
		}
	}
	word := strings.TrimSuffix(label, ":")
	return label, slices.ContainsFunc(totalLabels, func(known string) bool { return len(known) == len(word) && strings.EqualFold(known, word) })
}

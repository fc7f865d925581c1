package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// usualDelimiters are the ones that are detected.
const usualDelimiters = ",;\t|"

var usualList = strings.Split(usualDelimiters, "")

// delimitersFor returns what may end a cell: the delimiter, or any usual one while that is not known.
func delimitersFor(delimiter string) []string {
	if delimiter == "" {
		return usualList
	}
	return []string{delimiter}
}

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
	// A word is more likely a name that we lack.
	if utf8.RuneCountInString(name) > 1 && strings.ContainsFunc(name, unicode.IsLetter) || strings.ContainsAny(name, "\"\r\n\ufffd") {
		return "", fault.Hint(fmt.Errorf("%q cannot be a delimiter", name),
			"give one character, several that are no letters, or comma, semicolon, tab or pipe")
	}
	return name, nil
}

// detectDelimiter returns the usual delimiter that cuts a row into the most
// cells, and a comma if none does.
func detectDelimiter(row string) (string, error) {
	best, rival, most := ",", "", 1
	for _, candidate := range usualList {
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

// fittingDelimiters returns the usual delimiters that cut a row into so many cells, the earliest in the row first.
func fittingDelimiters(row string, width int) (fitting []string) {
	for _, candidate := range usualList {
		if cells, err := splitCells(nil, nil, row, candidate); err == nil && len(cells) == width {
			fitting = append(fitting, candidate)
		}
	}
	slices.SortFunc(fitting, func(a, b string) int { return strings.Index(row, a) - strings.Index(row, b) })
	return fitting
}

// endsQuoted reports whether a line ends inside a quoted cell, given whether it
// starts in one. The delimiter is empty while it is not known.
func endsQuoted(line string, quoted bool, delimiter string) bool {
	for from := 0; ; {
		i := strings.IndexByte(line[from:], '"')
		if i < 0 {
			return quoted
		}
		i += from
		from = i + 1
		switch {
		case !quoted:
			quoted = startsCell(line[:i], delimiter)
		case strings.HasPrefix(line[from:], `"`):
			from++
		default:
			quoted = false
		}
	}
}

// startsCell reports whether only padding has come since the last delimiter.
func startsCell(before, delimiter string) bool {
	before = strings.TrimRight(before, paddingFor(delimiter))
	if delimiter == "" && before != "" {
		return strings.IndexByte(usualDelimiters, before[len(before)-1]) >= 0
	}
	return before == "" || strings.HasSuffix(before, delimiter)
}

// paddingFor returns what may stand between a delimiter and a quote.
func paddingFor(delimiter string) string {
	if strings.Contains(delimiter, " ") {
		return ""
	}
	return " "
}

type cell struct {
	text   string
	quoted bool
}

// splitCells appends the cells of a row. A quote opens a cell only at its
// start, so 5" nails needs no quoting.
func splitCells(cells []cell, a *record.Arena, row, delimiter string) ([]cell, error) {
	padding := paddingFor(delimiter)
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
		end += i
		if !strings.HasPrefix(s[end+1:], `"`) {
			break
		}
		end, doubled = end+2, true
	}
	if !doubled {
		return s[:end], s[end+1:], true
	}
	out := a.Room(end)
	for i := 0; i < end; i++ {
		out = append(out, s[i])
		if s[i] == '"' {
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

package overrides

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// maxFiles stops an @file that names itself.
const maxFiles = 100

var (
	sizedOption = regexp.MustCompile(`(?i)^-IE[0-9]\S*?S([0-9]{1,9})`)
	// endsLine is a comment, or the mark by which sh or cmd continues a line.
	endsLine = regexp.MustCompile(`^(?:#(?:\s|$)|[\\^][ \t]*(?:\n|$))`)
)

// parser holds the words that are still to be read.
type parser struct {
	words []string
	files int
}

func (p *parser) take() string {
	word := p.words[0]
	p.words = p.words[1:]
	return word
}

// takeQuoted returns the next value without an enclosing pair of single
// quotes. Windows' cmd does not know those, and hands '-TP orders' over in pieces.
func (p *parser) takeQuoted() string {
	if first := p.words[0]; strings.HasPrefix(first, "'") && strings.Count(first, "'") == 1 {
		if last := slices.IndexFunc(p.words[1:], func(word string) bool { return strings.HasSuffix(word, "'") }); last >= 0 {
			pieces := slices.Clone(p.words[:last+2])
			p.words = p.words[last+2:]
			pieces[0], pieces[last+1] = first[1:], strings.TrimSuffix(pieces[last+1], "'")
			for i, piece := range pieces {
				if strings.ContainsFunc(piece, textfile.IsSpace) {
					pieces[i] = `"` + piece + `"` // as it was before cmd took the quotes off
				}
			}
			return strings.Join(pieces, " ")
		}
	}
	return unquote(p.take())
}

// takeSized returns inline data of the given size, which a shell may have split at its spaces.
func (p *parser) takeSized(size int) (string, error) {
	data := p.take()
	for len(data) < size && len(p.words) > 0 {
		data += " " + p.take()
	}
	if len(data) != size {
		data = unquote(data)
	}
	if len(data) != size {
		return "", fault.Hint(fmt.Errorf("the data that follows does not have %d bytes", size), "correct the size, or leave S out and quote the data")
	}
	return data, nil
}

// include puts the words of a file before those that are left.
func (p *parser) include(path string) error {
	p.files++
	if p.files > maxFiles {
		return fault.New(fault.Usage, "@%s: more than %d argument files, so one of them probably names itself", path, maxFiles)
	}
	text, err := textfile.Read(textfile.UnderHome(path))
	if err != nil {
		return fault.Default(fault.Usage, err)
	}
	words, err := split(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	p.words = append(words, p.words...)
	return nil
}

// split cuts text into words. Quotes hold a word with spaces, and a backslash is
// an ordinary character. # starts a comment where it starts a line or stands alone.
func split(text string) ([]string, error) {
	var words []string
	for rest := text; ; {
		trimmed := strings.TrimLeftFunc(rest, textfile.IsSpace)
		if trimmed == "" {
			return words, nil
		}
		startsLine := len(rest) == len(text) || strings.Contains(rest[:len(rest)-len(trimmed)], "\n")
		if startsLine && trimmed[0] == '#' || endsLine.MatchString(trimmed) {
			rest = strings.TrimLeftFunc(trimmed, func(r rune) bool { return r != '\n' })
			continue
		}
		word, after, closed := cutWord(trimmed)
		if !closed {
			return nil, fault.New(fault.Usage, "line %d: a quote is not closed", 1+strings.Count(text[:len(text)-len(trimmed)], "\n"))
		}
		words, rest = append(words, word), after
		if data, after, ok := cutSized(word, rest); ok {
			words, rest = append(words, data), after
		}
	}
}

// cutWord cuts the first word off text. A quote ends it only before white
// space, so '-GID o'brien' is one word.
func cutWord(text string) (word, rest string, closed bool) {
	end := strings.IndexFunc(text, textfile.IsSpace)
	if end < 0 {
		end = len(text)
	}
	if name, value, ok := strings.Cut(text[:end], "="); ok && isOption(name) && closingQuotes(value) != "" {
		word, rest, closed = cutWord(text[len(name)+1:])
		return name + "=" + word, rest, closed
	}
	quotes := closingQuotes(text)
	if quotes == "" {
		return text[:end], text[end:], true
	}
	_, width := utf8.DecodeRuneInString(text)
	body := text[width:]
	for i, r := range body {
		if !strings.ContainsRune(quotes, r) {
			continue
		}
		rest = body[i+utf8.RuneLen(r):]
		if next, _ := utf8.DecodeRuneInString(rest); rest == "" || textfile.IsSpace(next) {
			return body[:i], rest, true
		}
	}
	return "", "", false
}

// closingQuotes returns the quotes that can close the one that text starts with.
func closingQuotes(text string) string {
	first, _ := utf8.DecodeRuneInString(text)
	return textfile.Closers(first)
}

// cutSized cuts off the data after an option such as -IE1S12, which needs no quotes.
func cutSized(option, text string) (data, rest string, ok bool) {
	match := sizedOption.FindStringSubmatch(option)
	if match == nil || text == "" {
		return "", "", false
	}
	size, _ := strconv.Atoi(match[1]) // the pattern allows only a few digits
	_, width := utf8.DecodeRuneInString(text)
	text = text[width:]
	if word, rest, closed := cutWord(text); closed && len(unquote(word)) == size {
		return word, rest, true
	}
	if size > len(text) {
		return "", "", false
	}
	next, _ := utf8.DecodeRuneInString(text[size:])
	return text[:size], text[size:], size == len(text) || textfile.IsSpace(next)
}

// unquote drops one enclosing pair of single quotes.
func unquote(word string) string {
	if len(word) >= 2 && word[0] == '\'' && word[len(word)-1] == '\'' {
		return word[1 : len(word)-1]
	}
	return word
}

func isOption(word string) bool { return trimDash(word) != word && trimDash(word) != "" }

func trimDash(word string) string {
	name, _ := textfile.CutDash(word)
	return name
}

// optionName is the part of a word that is safe to show: a misplaced command
// string may hold a password further on.
func optionName(word string) string {
	return word[:strings.IndexFunc(word+" ", func(r rune) bool { return textfile.IsSpace(r) || strings.ContainsRune(`='"`, r) })]
}

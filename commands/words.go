package commands

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// maxText is the limit on a command string, in bytes.
const maxText = 64 << 10

// A word is a command's name or one value.
type word struct {
	text   string
	shown  string // text, with %env: and %file: left as they were written
	quoted bool
	// externals holds what each %env: and %file: gave.
	externals []externalValue
	// missing is nil unless text has a stand-in.
	missing *MissingError
	// firstHole is how many holes of a template come before this word.
	firstHole int
	// where names the word's place. It is a function because few are ever asked.
	where func() string
}

type externalValue struct{ form, value string }

// conceal has errors show the word's %env: and %file: as they were written.
func (w word) conceal() {
	for _, e := range w.externals {
		fault.Conceal(e.value, "%"+e.form+"%")
	}
}

func plainDash(s string) string {
	if rest, found := textfile.CutDash(s); found {
		return "-" + rest
	}
	return s
}

// commandName returns what follows the dash of a word that is meant as a command.
func (w word) commandName() (name string, ok bool) {
	name, dashed := textfile.CutDash(w.text)
	negative := name != "" && isDigit(rune(name[0]))
	return name, dashed && !w.quoted && !negative
}

// continuation is what a shell script puts at the end of a line that goes on.
var continuation = regexp.MustCompile("^[\\\\^`][ \t]*[\r\n]")

// A splitter cuts a command string into words.
type splitter struct {
	source *source
	text   string
	at     int
}

func split(s *source) ([]word, error) {
	start, end := textfile.Unwrap(s.text)
	sp := splitter{source: s, text: s.text[:end], at: start}
	var words []word
	for holes := 0; sp.skipSpace(); {
		w, err := sp.word()
		if err != nil {
			return nil, err
		}
		w.firstHole = holes
		holes += strings.Count(w.text, hole)
		words = append(words, w)
	}
	return words, nil
}

// peek returns the next rune; the end of the text reads as a space of no size.
func (sp *splitter) peek() (r rune, size int) {
	if sp.at == len(sp.text) {
		return ' ', 0
	}
	return utf8.DecodeRuneInString(sp.text[sp.at:])
}

// skipSpace reports whether a word follows.
func (sp *splitter) skipSpace() bool {
	for sp.at < len(sp.text) {
		r, size := sp.peek()
		if !textfile.IsSpace(r) && (unicode.IsLetter(r) || !continuation.MatchString(sp.text[sp.at:])) {
			return true
		}
		sp.at += size
	}
	return false
}

// word reads one word. A quote opens only at its start or after its first
// equals sign, which leaves apostrophes and JSON alone.
func (sp *splitter) word() (word, error) {
	start, source := sp.at, sp.source
	w := word{where: func() string { return source.where(start) }}
	opening := start
	for {
		r, size := sp.peek()
		switch {
		case textfile.IsSpace(r):
			w.text = sp.text[start:sp.at]
			return w, nil
		case sp.at == opening && textfile.Closers(r) != "":
			content, err := sp.quoted()
			w.text, w.quoted = sp.text[start:opening]+content, opening == start
			return w, err
		case r == '=' && opening == start:
			opening = sp.at + size
		}
		sp.at += size
	}
}

func (sp *splitter) quoted() (string, error) {
	start := sp.at
	opener, size := sp.peek()
	ends := textfile.Closers(opener)
	var content strings.Builder
	for sp.at += size; sp.at < len(sp.text); {
		r, size := sp.peek()
		sp.at += size
		if strings.ContainsRune(ends, r) {
			next, _ := sp.peek()
			if textfile.IsSpace(next) {
				return content.String(), nil
			}
			if next != r {
				return "", fault.Refuse("a space must follow the closing quote "+sp.source.where(sp.at-size),
					"to keep a quote in a value, double it or enclose the value in the other kind")
			}
			sp.at += size
		}
		content.WriteString(sp.text[sp.at-size : sp.at])
	}
	return "", fault.Refuse("the quote "+sp.source.where(start)+" is never closed", "add the closing quote")
}

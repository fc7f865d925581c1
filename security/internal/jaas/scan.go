package jaas

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	end tokenKind = iota
	word
	quoted
	symbol
)

type token struct {
	kind tokenKind
	text string
	line int
}

func (t token) is(s string) bool { return t.kind == symbol && t.text == s }
func (t token) isText() bool     { return t.kind == word || t.kind == quoted }

// SyntaxError is a fault in the text. It never quotes the text, because a
// misplaced quotation mark can make any word a piece of a password.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

const symbols = "{}=;"

// closers gives the marks that may end a quotation. The typographic ones come with text pasted from manuals.
var closers = map[rune]string{'"': `"`, '\'': `'`, '“': "”“", '”': "”", '‘': "’"}

// scanner splits text as Java's StreamTokenizer does, except that a bare word
// may hold characters for which Java demands quotes.
type scanner struct {
	rest string
	line int
}

func scan(text string) ([]token, error) {
	s := scanner{rest: text, line: 1}
	var tokens []token
	for {
		if err := s.skipBlanks(); err != nil {
			return nil, err
		}
		afterEquals := len(tokens) > 0 && tokens[len(tokens)-1].is("=")
		if strings.HasPrefix(s.rest, "#") && !afterEquals {
			s.skipLine()
			continue
		}
		t, err := s.token()
		if err != nil {
			return nil, err
		}
		if t.kind == end && len(tokens) > 0 {
			t.line = tokens[len(tokens)-1].line
		}
		tokens = append(tokens, t)
		if t.kind == end {
			return tokens, nil
		}
	}
}

func (s *scanner) take(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	s.line += strings.Count(taken, "\n")
	return taken
}

func (s *scanner) skipLine() {
	line, _, _ := strings.Cut(s.rest, "\n")
	s.take(len(line))
}

func isBlank(r rune) bool { return r <= ' ' || unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

func (s *scanner) skipBlanks() error {
	for {
		s.take(len(s.rest) - len(strings.TrimLeftFunc(s.rest, isBlank)))
		switch {
		case strings.HasPrefix(s.rest, "//"):
			s.skipLine()
		case strings.HasPrefix(s.rest, "/*"):
			length := strings.Index(s.rest[2:], "*/")
			if length < 0 {
				return &SyntaxError{s.line, "the comment is not closed with */"}
			}
			s.take(length + 4)
		case strings.HasPrefix(s.rest, "\\\n"): // left over from a properties file
			s.take(2)
		default:
			return nil
		}
	}
}

func (s *scanner) token() (token, error) {
	first, size := utf8.DecodeRuneInString(s.rest)
	switch {
	case s.rest == "":
		return token{end, "", s.line}, nil
	case strings.ContainsRune(symbols, first):
		return token{symbol, s.take(size), s.line}, nil
	case closers[first] != "":
		s.take(size)
		return s.quotation(closers[first])
	default:
		return s.word()
	}
}

func (s *scanner) word() (token, error) {
	length := len(s.rest)
	for i, r := range s.rest {
		if strings.HasPrefix(s.rest[i:], "://") {
			return token{}, &SyntaxError{s.line, "a URL needs quotation marks, since // starts a comment"}
		}
		comment := strings.HasPrefix(s.rest[i:], "//") || strings.HasPrefix(s.rest[i:], "/*")
		if comment || isBlank(r) || strings.ContainsRune(symbols+`"'`, r) {
			length = i
			break
		}
	}
	return token{word, s.take(length), s.line}, nil
}

func (s *scanner) quotation(closing string) (token, error) {
	var text strings.Builder
	line := s.line
	for s.rest != "" && s.rest[0] != '\n' {
		r, size := utf8.DecodeRuneInString(s.rest)
		s.take(size)
		switch {
		case strings.ContainsRune(closing, r):
			return token{quoted, text.String(), line}, nil
		case r == '\\' && s.rest != "":
			text.WriteRune(s.escape())
		default:
			text.WriteRune(r)
		}
	}
	return token{}, &SyntaxError{line, "the quotation is not closed on its line"}
}

// escape reads what follows a backslash: an octal number up to 377, a control letter, or any character for itself.
func (s *scanner) escape() rune {
	r, size := utf8.DecodeRuneInString(s.rest)
	s.take(size)
	if i := strings.IndexRune("abfnrtv", r); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i])
	}
	if r < '0' || r > '7' {
		return r
	}
	value, more := r-'0', 1
	if r <= '3' {
		more = 2
	}
	for ; more > 0 && s.rest != "" && s.rest[0] >= '0' && s.rest[0] <= '7'; more-- {
		value = value*8 + rune(s.take(1)[0]-'0')
	}
	return value
}

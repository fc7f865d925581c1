package copybook

import (
	"strings"

	"kafka-adapter/internal/config/textfile"
)

// The columns of fixed form, from 0.
const (
	indicatorColumn = 6
	endColumn       = 72
	tabWidth        = 8
)

// line is the code on a line of the source.
type line struct {
	number    int
	code      []rune
	continues bool // it goes on with the last word or literal of the line before
}

// freeForm takes whole lines for code.
func freeForm(source string) (lines []line) {
	for i, text := range strings.Split(source, "\n") {
		code := strings.TrimLeftFunc(text, textfile.IsSpace)
		if code != "" && code[0] != '*' && code[0] != '/' {
			lines = append(lines, line{number: i + 1, code: []rune(code)})
		}
	}
	return lines
}

// fixedForm takes columns 8 to 72 for code. It fails if a line's column 7 has no meaning in that form.
func fixedForm(source string) (lines []line, ok bool) {
	for i, text := range strings.Split(source, "\n") {
		columns := firstColumns(text)
		if len(columns) <= indicatorColumn {
			continue
		}
		switch indicator := columns[indicatorColumn]; {
		case indicator == '-' || textfile.IsSpace(indicator):
			lines = append(lines, line{number: i + 1, code: columns[indicatorColumn+1:], continues: indicator == '-'})
		case strings.ContainsRune("*/Dd$", indicator):
		case strings.HasPrefix(strings.TrimSpace(text), "*"): // a comment that has slipped to the left
		default:
			return nil, false
		}
	}
	return lines, true
}

func firstColumns(text string) (columns []rune) {
	for _, r := range text {
		if len(columns) >= endColumn {
			break
		}
		if r != '\t' {
			columns = append(columns, r)
			continue
		}
		columns = append(columns, []rune(strings.Repeat(" ", tabWidth-len(columns)%tabWidth))...)
	}
	return columns
}

// token is a word, a literal with its quotes, or the period that ends an entry.
type token struct {
	text string
	line int
}

// scanner cuts lines into tokens.
type scanner struct {
	tokens []token
	word   []rune
	quote  rune // of the literal that is open
	line   int
}

func tokenize(lines []line) ([]token, error) {
	var s scanner
	for i, l := range lines {
		s.line = l.number
		code := []rune(strings.TrimFunc(string(l.code), textfile.IsSpace))
		if s.quote != 0 && len(code) > 0 && code[0] == s.quote {
			code = code[1:]
		}
		s.scan(code)
		continued := i+1 < len(lines) && lines[i+1].continues
		switch {
		case continued && s.quote != 0: // the literal has the spaces up to column 72
			used := len([]rune(strings.TrimRightFunc(string(l.code), textfile.IsSpace)))
			s.scan([]rune(strings.Repeat(" ", endColumn-indicatorColumn-1-used)))
		case s.quote != 0:
			return nil, mistakeAt(l.number, "a literal has no closing quote")
		case !continued:
			s.endWord()
		}
	}
	return s.tokens, nil
}

func (s *scanner) scan(code []rune) {
	for i, r := range code {
		switch {
		case s.quote != 0 && r == s.quote:
			s.quote = 0
		case s.quote != 0:
		case r == '"' || r == '\'':
			s.quote = r
		case r == '*' && i+1 < len(code) && code[i+1] == '>':
			return
		case textfile.IsSpace(r):
			s.endWord()
			continue
		}
		s.word = append(s.word, r)
	}
}

// endWord relies on punctuation being followed by a space, unlike the point or comma in a picture.
func (s *scanner) endWord() {
	word, ends := strings.CutSuffix(string(s.word), ".")
	s.word = s.word[:0]
	if !ends {
		word = strings.TrimRight(word, ",;")
	}
	switch strings.ToUpper(word) {
	case "", "EJECT", "SKIP1", "SKIP2", "SKIP3": // these only shape a listing
	default:
		s.tokens = append(s.tokens, token{word, s.line})
	}
	if ends {
		s.tokens = append(s.tokens, token{".", s.line})
	}
}

package header

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
)

const (
	maxNesting = 200
	// maxJSONLine leaves room for the largest message in base64.
	maxJSONLine = 2 * MaxMessageSize
)

// scanner takes JSON tokens from lines. It is our own because a payload must
// keep its source text, and a string that cannot be decoded exactly must be
// refused rather than patched. After the first error it does nothing.
type scanner struct {
	lines *lineReader
	line  []byte
	at    int
	// store holds everything decoded for one message, which may span lines.
	store []byte
	// capturing is set while source text is being copied to store, from line[captured:].
	capturing bool
	captured  int
	err       error
}

// syntaxError is a fault in the text; the Reader adds its place.
type syntaxError struct{ text string }

func (e *syntaxError) Error() string { return e.text }

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil || errors.Is(s.err, io.EOF) {
		s.err = &syntaxError{fmt.Sprintf(format, args...)}
	}
}

func (s *scanner) failHint(hint, format string, args ...any) {
	if s.err == nil {
		s.fail(format, args...)
		s.err = fault.Hint(s.err, "%s", hint)
	}
}

func (s *scanner) unexpected(want string) {
	if s.at >= len(s.line) {
		s.fail("the input ends where %s should be", want)
		return
	}
	found, _ := utf8.DecodeRune(s.line[s.at:])
	s.fail("found %q where %s should be", found, want)
}

// peek returns the next byte that is not white space, reading further lines
// as needed. It returns 0 after an error, which at the end is io.EOF.
func (s *scanner) peek() byte {
	for s.err == nil {
		for ; s.at < len(s.line); s.at++ {
			if c := s.line[s.at]; c != ' ' && c != '\t' && c != '\r' {
				return c
			}
		}
		s.nextLine()
	}
	return 0
}

func (s *scanner) nextLine() {
	if s.capturing {
		s.store = append(s.store, s.line[s.captured:]...)
	}
	if len(s.store) > maxJSONLine {
		s.fail("the message is over the limit of %s", limitText)
		return
	}
	line, err := s.lines.next(maxJSONLine)
	if s.err = err; err == nil {
		s.line, s.at = line, 0
	}
	s.captured = s.at
}

// accept takes c if it comes next.
func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) expect(c byte, want string) {
	if !s.accept(c) {
		s.unexpected(want)
	}
}

// more moves to the next item of an open object or array, or past its closer.
func (s *scanner) more(first bool, closer byte) bool {
	if s.accept(closer) {
		return false
	}
	if s.err != nil {
		s.unexpected(string(closer))
	} else if !first && !s.accept(',') {
		s.unexpected("a comma or " + string(closer))
	}
	return s.err == nil
}

// word takes a literal such as null, if it comes next.
func (s *scanner) word(word string) bool {
	if s.peek() != word[0] || !bytes.HasPrefix(s.line[s.at:], []byte(word)) {
		return false
	}
	s.at += len(word)
	return true
}

// name takes a member's name and its colon.
func (s *scanner) name() []byte {
	name := s.text()
	s.expect(':', "a colon")
	return name
}

// source takes any value and returns its text. A value that spans lines was
// laid out for reading, and is compacted.
func (s *scanner) source() []byte {
	s.peek()
	start, line := len(s.store), s.lines.number
	s.capturing, s.captured = true, s.at
	s.skipValue(0)
	s.capturing = false
	if s.err != nil {
		return nil
	}
	s.store = append(s.store, s.line[s.captured:s.at]...)
	if s.lines.number != line {
		var compact bytes.Buffer
		s.err = json.Compact(&compact, s.store[start:])
		s.store = append(s.store[:start], compact.Bytes()...)
	}
	return s.stored(start)
}

// stored returns what was added to the store from start on. It is never nil.
func (s *scanner) stored(start int) []byte {
	if start == len(s.store) {
		return []byte{}
	}
	return s.store[start:len(s.store):len(s.store)]
}

func (s *scanner) skipValue(depth int) {
	switch c := s.peek(); {
	case c == '"':
		s.skipText()
	case (c == '{' || c == '[') && depth >= maxNesting:
		s.fail("the value is nested deeper than the limit of %d", maxNesting)
	case s.accept('{'):
		for first := true; s.more(first, '}'); first = false {
			s.skipText()
			s.expect(':', "a colon")
			s.skipValue(depth + 1)
		}
	case s.accept('['):
		for first := true; s.more(first, ']'); first = false {
			s.skipValue(depth + 1)
		}
	case c == '-' || isDigit(c):
		s.skipNumber()
	case !s.word("true") && !s.word("false") && !s.word("null"):
		s.unexpected("a value")
	}
}

func (s *scanner) skipNumber() {
	s.skipOneOf("-")
	if !s.skipOneOf("0") {
		s.skipDigits()
	}
	if s.skipOneOf(".") {
		s.skipDigits()
	}
	if s.skipOneOf("eE") {
		s.skipOneOf("+-")
		s.skipDigits()
	}
}

func (s *scanner) skipOneOf(set string) bool {
	if s.at == len(s.line) || s.line[s.at] != set[0] && s.line[s.at] != set[len(set)-1] {
		return false
	}
	s.at++
	return true
}

func (s *scanner) skipDigits() {
	start := s.at
	for s.at < len(s.line) && isDigit(s.line[s.at]) {
		s.at++
	}
	if s.at == start {
		s.fail("a number lacks a digit")
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

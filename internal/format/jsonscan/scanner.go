// Package jsonscan takes JSON tokens from text, and writes JSON strings. It is
// not encoding/json, because a value must keep its source text, and a string
// that cannot be decoded exactly must be refused rather than patched.
package jsonscan

import (
	"errors"
	"io"
	"strings"
)

// MaxDepth is how deep objects and arrays may nest.
const MaxDepth = 200

// Expected is the error for anything other than the token that it names.
type Expected string

func (e Expected) Error() string { return "expected " + string(e) }

// A Scanner takes tokens from Text. After the first error it takes nothing
// more, so a caller needs to check Err only at the end.
type Scanner struct {
	Text string
	At   int // the next byte of Text; after an error, where that lies
	// Lines, if set, replaces Text when that is used up. At its end Err is io.EOF.
	Lines interface{ NextLine() (string, error) }
	// Store gains each string that has an escape, and with Lines every string.
	Store []byte
	Err   error
	Rest  string // after an error, the text from At on, which is cut off Text
}

// Fail stops the scanner at At, unless an earlier error has.
func (s *Scanner) Fail(err error) {
	if s.Err == nil || errors.Is(s.Err, io.EOF) {
		s.Err, s.Text, s.Rest = err, s.Text[:s.At], s.Text[s.At:]
	}
}

// Peek passes over white space and returns the next byte, or 0 if there is none.
func (s *Scanner) Peek() byte {
	for {
		for ; s.At < len(s.Text); s.At++ {
			if c := s.Text[s.At]; c > ' ' || !IsSpace(c) {
				return c
			}
		}
		if s.Lines == nil || s.Err != nil {
			return 0
		}
		var line string
		if line, s.Err = s.Lines.NextLine(); s.Err == nil {
			s.Text, s.At = line, 0
		}
	}
}

// Current returns the byte at At, white space or not, and 0 past the end.
// Unlike Peek it is inlined, so hot paths try it first.
func (s *Scanner) Current() byte { return byteAt(s.Text, s.At) }

// IsSpace reports whether c is white space in JSON.
func IsSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// Accept takes c if it comes next.
func (s *Scanner) Accept(c byte) bool {
	if s.Current() != c && s.Peek() != c {
		return false
	}
	s.At++
	return true
}

// Expect takes c, or fails with want.
func (s *Scanner) Expect(c byte, want Expected) {
	if !s.Accept(c) {
		s.Fail(want)
	}
}

// Word takes a literal such as null, if it comes next.
func (s *Scanner) Word(word string) bool {
	if s.Peek() != word[0] || !strings.HasPrefix(s.Text[s.At:], word) {
		return false
	}
	s.At += len(word)
	return true
}

// More moves to the next item of an open object or array, or past its closer.
func (s *Scanner) More(first bool, closer byte) bool {
	c := s.Current()
	if c <= ' ' {
		c = s.Peek()
	}
	switch {
	case c == closer, c == ',' && !first:
		s.At++
		return c == ','
	case s.Err != nil:
		s.Fail(Expected(closer))
	case !first:
		s.Fail("a comma or " + Expected(closer))
	}
	return s.Err == nil
}

// NumberEnd returns the end of the number that starts at i. If it is not
// whole, that is where it lacks a digit. A leading zero ends the integer part.
func NumberEnd(text string, i int) (end int, whole bool) {
	if byteAt(text, i) == '-' {
		i++
	}
	end = i + 1
	if byteAt(text, i) != '0' {
		end = DigitsEnd(text, i)
	}
	if end > i && byteAt(text, end) == '.' {
		i = end + 1
		end = DigitsEnd(text, i)
	}
	if end > i && byteAt(text, end)|0x20 == 'e' {
		if i = end + 1; byteAt(text, i) == '+' || byteAt(text, i) == '-' {
			i++
		}
		end = DigitsEnd(text, i)
	}
	return end, end > i
}

// DigitsEnd returns the end of the decimal digits that start at i.
func DigitsEnd(text string, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

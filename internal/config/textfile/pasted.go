package textfile

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file knows the spaces, dashes and quotes of text that was copied from a manual or a word processor.

// IsSpace includes the spaces that have no width.
func IsSpace(r rune) bool {
	return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\u2060'
}

// CutDash removes a leading hyphen, or any dash that typesetting makes of one.
func CutDash(s string) (rest string, found bool) {
	r, size := utf8.DecodeRuneInString(s)
	if r == '-' || r == '−' || r == '－' || '‐' <= r && r <= '―' {
		return s[size:], true
	}
	return s, false
}

// Closers returns the quotes that end a value opened by r, or "" if r is no
// quote. Only its twin ends a plain quote, so that plain quoting is exact.
func Closers(r rune) string {
	switch r {
	case '"', '\'':
		return string(r)
	case '“', '”', '„':
		return `“”"`
	case '‘', '’', '‚':
		return `‘’'`
	}
	return ""
}

// Unwrap returns the bounds of text without outer space and enclosing quotes.
func Unwrap(text string) (start, end int) {
	end = len(text)
	for {
		start = end - len(strings.TrimLeftFunc(text[start:end], IsSpace))
		end = start + len(strings.TrimRightFunc(text[start:end], IsSpace))
		first, firstSize := utf8.DecodeRuneInString(text[start:end])
		last, lastSize := utf8.DecodeLastRuneInString(text[start:end])
		if end-start < firstSize+lastSize || !strings.ContainsRune(Closers(first), last) {
			return start, end
		}
		start, end = start+firstSize, end-lastSize
	}
}

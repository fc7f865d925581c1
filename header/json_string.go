package header

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	escapeLetters = `"\/bfnrt`
	escapedBytes  = "\"\\/\b\f\n\r\t"
	codeUnitSize  = len(`\u0000`)
)

// skipText checks a string and keeps nothing of it.
func (s *scanner) skipText() {
	if s.peek() != '"' {
		s.unexpected("a string in double quotes")
		return
	}
	start := len(s.store)
	s.text()
	s.store = s.store[:start]
}

// text takes a string and returns it decoded.
func (s *scanner) text() []byte {
	s.expect('"', "a string in double quotes")
	start, opened := len(s.store), s.at
	for wide := false; s.err == nil; {
		wide = s.copyPlain() || wide
		switch line, end := s.line, s.at; {
		case end == len(line):
			s.fail("a string is not closed on its line")
		case line[end] == '\\':
			s.escape()
		case line[end] != '"':
			s.fail("a string holds the control character %q, which must be escaped", line[end])
		case wide && !utf8.Valid(line[opened:end]):
			s.at = opened
			s.failHint("save the input as UTF-8; binary data goes in key_base64 or value_base64", "a string is not UTF-8")
		default:
			s.at++
			return s.stored(start)
		}
	}
	return nil
}

// copyPlain stores a string's bytes up to the first that needs more care, and
// reports whether any was beyond ASCII. It takes \" in its stride, since a
// payload that is itself JSON has one every few bytes.
func (s *scanner) copyPlain() (wide bool) {
	line, at, store := s.line, s.at, s.store
	var seen byte
	for ; at < len(line); at++ {
		c := line[at]
		if special[c] {
			if c != '\\' || at+1 == len(line) || line[at+1] != '"' {
				break
			}
			c, at = '"', at+1
		}
		seen |= c
		store = append(store, c)
	}
	s.at, s.store = at, store
	return seen >= utf8.RuneSelf
}

func (s *scanner) escape() {
	rest := s.line[s.at:]
	if len(rest) > 1 {
		if i := strings.IndexByte(escapeLetters, rest[1]); i >= 0 {
			s.store = append(s.store, escapedBytes[i])
			s.at += 2
			return
		}
	}
	r, ok := codeUnit(rest)
	if !ok {
		s.failHint(`write a backslash as \\`, "a string holds an unknown escape")
		return
	}
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(rest[codeUnitSize:])
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			s.fail("%s is half of a surrogate pair, which UTF-8 cannot hold", rest[:codeUnitSize])
			return
		}
		s.at += codeUnitSize
	}
	s.store = utf8.AppendRune(s.store, r)
	s.at += codeUnitSize
}

// codeUnit decodes the \uXXXX at the start of text.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < codeUnitSize || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], text[2:codeUnitSize]); err != nil {
		return 0, false
	}
	return rune(binary.BigEndian.Uint16(unit[:])), true
}

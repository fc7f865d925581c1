package edi

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/text"
)

// A class is what a byte means within a segment.
type class uint8

// The classes from released on are bits, which say what an element's text needs.
const (
	ordinary class = iota
	endsElement
	endsComponent
	endsRepeat
	released class = 1 << (iota - 2)
	notASCII
	hasComma
	hasPoint
)

// syntax is how one interchange is written.
type syntax struct {
	Delimiters
	// scanned is the terminator that is searched for.
	scanned string
	// advice is the UNA, with its terminator, or "".
	advice  string
	classes [256]class
	// stops are the bytes that may end a segment or wrap it, and the release character.
	stops [256]bool
	// terminators and releasers have the first byte of each in all their eight.
	terminators, releasers uint64
	// wide says that a delimiter within segments has several bytes.
	wide bool
	// joiner is X12's component separator, and 0 in EDIFACT.
	joiner rune
	// charset is nil for UTF-8. The identifier is UNB's, if that chose it.
	charset    *charmap.Charmap
	identifier string
	// converted says that the stream was turned into UTF-8, with a stand-in for what could not be.
	converted bool
}

func (s *scanner) newSyntax(d Delimiters) *syntax {
	x := &syntax{Delimiters: d, scanned: d.Terminator, charset: s.charset, converted: s.in.Converts()}
	if d.Terminator+d.LineEnd == "\r\n" {
		x.scanned = "\n"
	}
	for _, c := range []byte("\r\n" + x.scanned + d.Release) {
		x.stops[c] = true
	}
	x.terminators = eachByte * uint64(x.scanned[0])
	x.releasers = eachByte * uint64(cmp.Or(d.Release, x.scanned)[0])
	for c := utf8.RuneSelf; c < len(x.classes); c++ {
		x.classes[c] = notASCII
	}
	for _, delimiter := range x.separators() {
		if len(delimiter.char) == 1 {
			x.classes[delimiter.char[0]] = delimiter.class
		}
		x.wide = x.wide || len(delimiter.char) > 1
	}
	if s.dialect == x12 {
		x.joiner = x.runeOf(d.Component)
	}
	return x
}

const eachByte = 0x0101010101010101

// skipWords returns a position before which data has no terminator, line end or release character. It looks at eight bytes at a time.
func (x *syntax) skipWords(data []byte) (at int) {
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at : at+8])
		ended, released := word^x.terminators, word^x.releasers
		// A byte's top bit is set if its subtraction borrows. A borrow spoils only later bytes.
		found := (ended-eachByte)&^ended | (released-eachByte)&^released | (word-('\r'+1)*eachByte)&^word
		if found &= 0x80 * eachByte; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}

// runeOf returns the character that a delimiter is. A lone byte that is not UTF-8 is taken for Latin-1.
func (x *syntax) runeOf(delimiter string) rune {
	switch {
	case len(delimiter) > 1:
		r, _ := utf8.DecodeRuneInString(delimiter)
		return r
	case x.charset != nil:
		return x.charset.DecodeByte(delimiter[0])
	}
	return rune(delimiter[0])
}

type separator struct {
	char  string
	class class
}

func (x *syntax) separators() [4]separator {
	return [...]separator{{x.Element, endsElement}, {x.Component, endsComponent}, {x.Repeat, endsRepeat}, {x.Release, released}}
}

// wideAt returns the class and the size of the delimiter that s begins with, or else notASCII.
func (x *syntax) wideAt(s string) (class, int) {
	for _, delimiter := range x.separators() {
		if len(delimiter.char) > 1 && strings.HasPrefix(s, delimiter.char) {
			return delimiter.class, len(delimiter.char)
		}
	}
	return notASCII, 1
}

// allowComma makes the comma a decimal mark if it is allowed. If it is the only one, a point is suspect.
func (x *syntax) allowComma(only, allowed bool) {
	if allowed && x.classes[','] == ordinary {
		x.classes[','] = hasComma
	}
	if only && x.classes['.'] == ordinary {
		x.classes['.'] = hasPoint
	}
}

// releases reports whether the character that follows data is released.
func (x *syntax) releases(data []byte) (is bool) {
	if x.Release == "" {
		return false
	}
	for rest := jsonscan.View(data); rest != ""; {
		if isLineEnd(rest[len(rest)-1]) {
			rest = rest[:len(rest)-1]
			continue
		}
		var found bool
		rest, found = strings.CutSuffix(rest, x.Release)
		if !found {
			break
		}
		is = !is
	}
	return is
}

// tagOf returns the tag that a segment begins with, or "".
func (x *syntax) tagOf(data []byte) string {
	n := 0
	for n < len(data) && (data[n]-'A' < 26 || n > 0 && data[n]-'0' <= 9) {
		n++
	}
	s := jsonscan.View(data)
	if n < 2 || n > 3 || n < len(s) && x.classes[s[n]] != endsElement && !strings.HasPrefix(s[n:], x.Element) {
		return ""
	}
	return s[:n]
}

// element returns an element as the segment spells it, without spaces around it.
func (x *syntax) element(data []byte, position int) []byte {
	start := 0
	for from := 0; ; {
		i := strings.Index(jsonscan.View(data[from:]), x.Element)
		end := len(data)
		if i >= 0 {
			end = from + i
			from = end + len(x.Element)
			if x.releases(data[:end]) {
				continue
			}
		}
		if position == 0 {
			return bytes.Trim(data[start:end], " ")
		}
		if i < 0 {
			return nil
		}
		position--
		start = from
	}
}

// appendSegment appends a segment with its terminator.
func (x *syntax) appendSegment(dst, data []byte) []byte {
	dst = append(dst, data...)
	if len(x.Terminator) == 1 && x.LineEnd == "" {
		return append(dst, x.Terminator[0])
	}
	return append(append(dst, x.Terminator...), x.LineEnd...)
}

// appendReleased appends s without its release characters.
func (x *syntax) appendReleased(dst []byte, s string) []byte {
	for {
		before, after, found := strings.Cut(s, x.Release)
		dst = append(dst, before...)
		if !found || after == "" {
			return dst
		}
		dst = append(dst, after[0])
		s = after[1:]
	}
}

// checkUTF8 refuses text that is not in the stream's encoding.
func (x *syntax) checkUTF8(s string) error {
	switch {
	case x.converted && strings.ContainsRune(s, utf8.RuneError):
		return fault.Hint(errors.New("is not in the card's encoding"), text.NameEncoding)
	case !utf8.ValidString(s):
		return fault.Hint(errors.New("is not UTF-8"), text.NameEncoding)
	}
	return nil
}

// appendDecoded appends text of the charset as UTF-8.
func (x *syntax) appendDecoded(dst []byte, s string) ([]byte, error) {
	// These bytes begin the accented letters and the signs of UTF-8, and are hardly ever followed so in other text.
	if x.identifier != "" && utf8.ValidString(s) && strings.ContainsFunc(s, func(r rune) bool { return r >= 0xa0 && r < 0x180 || r>>8 == 0x20 }) {
		return nil, fault.Hint(fmt.Errorf("looks like UTF-8, though UNB says %s, which is %s", x.identifier, x.charset),
			"set encoding: utf-8 on the card, or name the encoding that the sender does use")
	}
	for i := range len(s) {
		r := x.charset.DecodeByte(s[i])
		if r == utf8.RuneError || r >= 0x80 && r < 0xa0 {
			return nil, fault.Hint(fmt.Errorf("has the byte 0x%02X, which is no character in %s", s[i], x.charset), text.NameEncoding)
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, nil
}

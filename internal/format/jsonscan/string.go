package jsonscan

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// What can be wrong with a string. Callers put these in their own words.
var (
	ErrUnclosed  = errors.New("a string has no closing quote")
	ErrControl   = errors.New("a string holds a control character")
	ErrEscape    = errors.New("a string holds an unknown escape")
	ErrSurrogate = errors.New("a string holds half of a surrogate pair")
	ErrNotUTF8   = errors.New("a string is not UTF-8") // At is the string's start
	ErrTooLong   = errors.New("a string is too long")
)

// UnitSize is the length of the escape for one UTF-16 code unit.
const UnitSize = len(`\u0000`)

// plain marks the ASCII bytes that stand for themselves in a string.
var plain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// notPlain returns 0 if all eight bytes of a word are plain. Otherwise its lowest bit lies in the first that is not.
func notPlain(word uint64) uint64 {
	const each = 0x0101010101010101
	// A byte's top bit is set if it is beyond ASCII, or if a subtraction borrows. A borrow spoils only later bytes.
	return (word | (word - ' '*each) | (word ^ '"'*each - each) | (word ^ '\\'*each - each)) & (0x80 * each)
}

// plainEnd returns where the plain bytes that start at i end. It looks at eight at a time.
func plainEnd(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		if others := notPlain(word); others != 0 {
			return i + bits.TrailingZeros64(others)/8
		}
	}
	for uint(i) < uint(len(text)) && plain[text[i]] {
		i++
	}
	return i
}

// String takes a string, or fails with want. The result lies in Text or in Store.
func (s *Scanner) String(want Expected) string {
	if s.Current() != '"' && s.Peek() != '"' {
		s.Fail(want)
		return ""
	}
	text, start := s.Text, s.At+1
	end := plainEnd(text, start)
	ascii := byteAt(text, end) == '"'
	for byteAt(text, end) >= utf8.RuneSelf {
		end = plainEnd(text, end+1)
	}
	decoded := text[start:end]
	if byteAt(text, end) == '\\' || s.Lines != nil {
		stored := len(s.Store)
		s.Store, end = unescape(append(s.Store, decoded...), text, end)
		decoded = View(s.Store[stored:])
	}
	switch {
	case ascii:
	case byteAt(text, end) != '"':
		s.At = end
		s.Fail(obstacle(text[end:]))
		return ""
	case !utf8.ValidString(text[start:end]):
		s.At = start
		s.Fail(ErrNotUTF8)
		return ""
	}
	s.At = end + 1
	return decoded
}

// PlainString is a short cut to String, for one that starts at At and has only plain bytes. It takes nothing from any other.
func (s *Scanner) PlainString() (_ string, ok bool) {
	start := s.At + 1
	end := plainEnd(s.Text, start)
	if byteAt(s.Text, end) != '"' {
		return "", false
	}
	s.At = end + 1
	return s.Text[start:end], true
}

// PlainMember is a short cut to More, String and the colon, for a plain name with no space around it.
func (s *Scanner) PlainMember(first bool) (name string, ok bool) {
	text, start := s.Text, s.At+1
	if !first {
		if byteAt(text, s.At) != ',' {
			return "", false
		}
		start++
	}
	if byteAt(text, start-1) != '"' {
		return "", false
	}
	end := plainEnd(text, start)
	if byteAt(text, end) != '"' || byteAt(text, end+1) != ':' {
		return "", false
	}
	s.At = end + len(`":`)
	return text[start:end], true
}

// unescape appends a string's content from i on, and returns where that stops.
func unescape(dst []byte, text string, i int) (_ []byte, end int) {
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case plain[c] || c >= utf8.RuneSelf:
			dst = append(dst, c)
		case c != '\\':
			return dst, i
		case byteAt(text, i+1) == '"': // a payload that is itself JSON has one every few bytes
			dst = append(dst, '"')
			i++
		default:
			r, size := escapedRune(text[i:])
			if size == 0 {
				return dst, i
			}
			dst = utf8.AppendRune(dst, r)
			i += size - 1
		}
	}
	return dst, i
}

// escapedRune reads the escape that starts text. Its size is 0 if it is invalid.
func escapedRune(text string) (r rune, size int) {
	if i := strings.IndexByte(`\/bfnrt`, byteAt(text, 1)); i >= 0 {
		return rune("\\/\b\f\n\r\t"[i]), 2
	}
	r, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, UnitSize
	}
	low, _ := codeUnit(text[UnitSize:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * UnitSize
}

func codeUnit(text string) (rune, bool) {
	if len(text) < UnitSize || text[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:UnitSize], 16, 16)
	return rune(unit), err == nil
}

// obstacle says why a string cannot go on with rest.
func obstacle(rest string) error {
	switch _, isUnit := codeUnit(rest); {
	case rest == "":
		return ErrUnclosed
	case rest[0] != '\\':
		return ErrControl
	case isUnit:
		return ErrSurrogate
	}
	return ErrEscape
}

// AppendString appends text as a JSON string. It fails with ErrNotUTF8, or with
// ErrTooLong once escapes, which can take six bytes for one, take dst past limit.
func AppendString(dst []byte, text string, limit int) ([]byte, error) {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start, valid := 0, false
	for i := plainEnd(text, 0); i < len(text); i = plainEnd(text, i+1) {
		c := text[i]
		if c >= utf8.RuneSelf {
			if valid = valid || utf8.ValidString(text[i:]); !valid {
				return nil, ErrNotUTF8
			}
			continue
		}
		if len(dst) > limit {
			return nil, ErrTooLong
		}
		dst = append(dst, text[start:i]...)
		start = i + 1
		if letter := escapeLetters[c]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(append(dst, text[start:]...), '"'), nil
}

var escapeLetters = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

// View returns data as a string without a copy, so data must not change while that is in use.
func View(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

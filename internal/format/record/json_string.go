package record

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// plainInJSON holds the bytes that stand for themselves in a string.
var plainInJSON = func() (plain [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

func plainEnd(text string, i int) int {
	for uint(i) < uint(len(text)) && plainInJSON[text[i]] {
		i++
	}
	return i
}

// string reads the string whose content begins at start.
func (p *jsonParser) string(start int) (string, int) {
	text, i, escaped := p.text, start, false
	for {
		i = plainEnd(text, i)
		switch c := p.at(i); {
		case c == '"' && escaped:
			return p.unescape(start, i)
		case c == '"':
			return text[start:i], i + 1
		case c == '\\':
			i, escaped = min(i+2, len(text)), true
		case c >= utf8.RuneSelf:
			_, size := utf8.DecodeRuneInString(text[i:])
			if size == 1 {
				p.problem = notUTF8
				return "", i
			}
			i += size
		case i == len(text) || c == '\n' || c == '\r':
			p.problem = "a string has no closing quote"
			return "", i
		default:
			p.problem = fmt.Sprintf("the control character %q must be escaped", c)
			return "", i
		}
	}
}

func (p *jsonParser) unescape(i, end int) (string, int) {
	out := p.arena.room(end - i)
	for i < end {
		if p.text[i] != '\\' {
			out = append(out, p.text[i])
			i++
			continue
		}
		r, size := escapedRune(p.text[i:end])
		if size == 0 {
			p.expected(i, `an escape such as \\, \n or \u00e9 for a whole character`)
			return "", i
		}
		out = utf8.AppendRune(out, r)
		i += size
	}
	return view(out), end + 1
}

// escapedRune reads the escape that starts s. Its size is 0 if it is invalid.
func escapedRune(s string) (r rune, size int) {
	if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	r, ok := codeUnit(s)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	low, _ := codeUnit(s[6:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return 0, 0
	}
	return r, 12
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}

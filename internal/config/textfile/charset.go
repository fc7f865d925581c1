package textfile

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// UTF8Mark is the byte order mark as UTF-8.
const UTF8Mark = "\ufeff"

// A Charset is a character encoding.
type Charset struct {
	Name     string
	Encoding encoding.Encoding // nil for UTF-8
	Mark     string            // the byte order mark that starts a file or a message
}

// The charsets that have a byte order mark.
var (
	MarkedUTF8 = &Charset{"UTF-8", nil, UTF8Mark}
	UTF16LE    = &Charset{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfe"}
	UTF16BE    = &Charset{"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\xfe\xff"}
	UTF32LE    = &Charset{"UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "\xff\xfe\x00\x00"}
	UTF32BE    = &Charset{"UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "\x00\x00\xfe\xff"}

	// UTF-32 comes first, because its mark starts with UTF-16's.
	marked = []*Charset{MarkedUTF8, UTF32LE, UTF32BE, UTF16LE, UTF16BE}
)

// Marked returns the charset whose byte order mark starts data, or nil.
func Marked(data []byte) *Charset {
	if len(data) == 0 || data[0] != 0 && data[0] < UTF8Mark[0] {
		return nil // nearly every message ends the search here
	}
	for _, c := range marked {
		if len(data) >= len(c.Mark) && string(data[:len(c.Mark)]) == c.Mark {
			return c
		}
	}
	return nil
}

// MarkUndecided reports whether more bytes could change what Marked returns.
func MarkUndecided(data []byte) bool {
	return slices.ContainsFunc(marked, func(c *Charset) bool {
		return len(data) < len(c.Mark) && strings.HasPrefix(c.Mark, string(data))
	})
}

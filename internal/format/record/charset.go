package record

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"kafka-adapter/internal/fault"
)

const (
	utf8Mark     = "\xef\xbb\xbf"
	nameEncoding = "name the right one with encoding: on the card, such as windows-1250 or shift_jis"
)

// A charset is a character encoding.
type charset struct {
	name     string
	encoding encoding.Encoding // nil for UTF-8
	bom      string            // what starts a file or a message
}

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)

	// markedCharsets lists UTF-32 first, because its mark starts with UTF-16's.
	markedCharsets = []*charset{
		{"UTF-8", nil, utf8Mark},
		{"UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "\xff\xfe\x00\x00"},
		{"UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "\x00\x00\xfe\xff"},
		{"UTF-16", utf16LE, "\xff\xfe"},
		{"UTF-16", utf16BE, "\xfe\xff"},
	}
)

func findCharset(name string) (*charset, error) {
	name = strings.TrimSpace(name)
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name)) {
	case "utf8":
		return &charset{name: "UTF-8"}, nil
	case "utf8bom", "utf8sig":
		return markedCharsets[0], nil
	case "utf32":
		return markedCharsets[1], nil
	case "utf16":
		return markedCharsets[3], nil
	}
	found, err := ianaindex.IANA.Encoding(name)
	if err != nil || found == nil {
		if found, err = htmlindex.Get(name); err != nil || found == encoding.Replacement {
			return nil, fault.Hint(fmt.Errorf("unknown encoding %s", Excerpt(name)),
				"use an IANA name, such as utf-8, utf-16, windows-1252, iso-8859-15 or ibm037")
		}
	}
	if preferred, err := ianaindex.MIME.Name(found); err == nil {
		name = preferred
	}
	return &charset{name: name, encoding: found}, nil
}

// sniff tells the encoding from the first four bytes, and how many of them are
// a byte order mark. A mark beats the given charset. Nil is UTF-8 or Windows-1252.
func sniff(start []byte, given *charset) (found *charset, skip int) {
	if len(start) < 2 || start[0] != 0 && start[0] < 0xef && start[1] != 0 {
		return given, 0
	}
	for _, candidate := range markedCharsets {
		if strings.HasPrefix(view(start), candidate.bom) {
			return candidate, len(candidate.bom)
		}
	}
	if given != nil && given.name != "UTF-16" || len(start) < 4 {
		return given, 0
	}
	// Data starts with ASCII as a rule, whose high bytes in UTF-16 are zero.
	switch zero := [4]bool{start[0] == 0, start[1] == 0, start[2] == 0, start[3] == 0}; zero {
	case [4]bool{false, true, false, true}:
		return &charset{name: "UTF-16", encoding: utf16LE}, 0
	case [4]bool{true, false, true, false}:
		return &charset{name: "UTF-16", encoding: utf16BE}, 0
	}
	return given, 0
}

// transcode returns a whole message without its mark, and as UTF-8 if its encoding is known.
func transcode(data []byte, given *charset) ([]byte, script, error) {
	found, skip := sniff(data, given)
	s := script{known: found}
	if data = data[skip:]; found == nil || found.encoding == nil {
		return data, s, nil
	}
	data, err := found.encoding.NewDecoder().Bytes(data)
	if err != nil {
		return nil, s, fault.New(fault.BadInput, "the data is not %s: %w", found.name, err)
	}
	data, err = s.toUTF8(data, 1)
	return data, s, err
}

// A script checks the characters of an input, piece by piece. If the encoding
// is not known, the first piece that is not ASCII decides between UTF-8 and
// Windows-1252, and later pieces must agree.
type script struct {
	known            *charset
	sawUTF8, sawANSI bool
}

// toUTF8 returns a piece of input, which starts at the given line, as valid UTF-8.
func (s *script) toUTF8(piece []byte, line int) ([]byte, error) {
	if isASCII(piece) {
		return piece, nil
	}
	valid := utf8.Valid(piece)
	switch {
	case s.known != nil && s.known.encoding != nil:
		// The decoder has put U+FFFD for what it could not read.
		return piece, unreadable(piece, line, s.known.name)
	case s.known != nil && !valid:
		return nil, unreadable(piece, line, s.known.name)
	case valid && s.sawANSI, !valid && s.sawUTF8:
		return nil, fault.Hint(badLine(line, "the input mixes UTF-8 with another encoding"),
			"save all of it as UTF-8, or set encoding: on the card")
	case valid:
		s.sawUTF8 = true
		return piece, nil
	}
	s.sawANSI = true
	piece, err := charmap.Windows1252.NewDecoder().Bytes(piece)
	if err != nil {
		return nil, badLine(line, "%v", err)
	}
	return piece, unreadable(piece, line, "UTF-8 or Windows-1252")
}

// unreadable reports the first invalid byte or replacement character, if any.
func unreadable(piece []byte, line int, name string) error {
	at := bytes.IndexRune(piece, utf8.RuneError)
	if at < 0 {
		return nil
	}
	return fault.Hint(badLine(line+countLines(piece[:at]), "the encoding is not %s", name), nameEncoding)
}

func isASCII(data []byte) bool {
	var all byte
	for _, b := range data {
		all |= b
	}
	return all < utf8.RuneSelf
}

func countLines(data []byte) int { return bytes.Count(data, []byte{'\n'}) }

func (c *charset) mark() string {
	if c == nil {
		return ""
	}
	return c.bom
}

// encode returns a copy of text in the charset. It never substitutes a character.
func (c *charset) encode(text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, notText(c.name)
	}
	if c.encoding == nil {
		return bytes.Clone(text), nil
	}
	encoder := c.encoding.NewEncoder()
	encoded, err := encoder.Bytes(text)
	if err == nil {
		return encoded, nil
	}
	for _, r := range view(text) {
		if _, err := encoder.String(string(r)); err != nil {
			return nil, fault.Hint(fault.New(fault.BadOutput, "%s has no character %q", c.name, r),
				"use encoding: utf-8, or replace the character in the rule")
		}
	}
	return nil, fault.New(fault.BadOutput, "cannot write %s: %w", c.name, err)
}

func notText(target string) error {
	return fault.Hint(fault.New(fault.BadOutput, "bytes that are not UTF-8 text cannot be written as %s", target),
		"wrap binary data in toBase64, or give the input card a format and an encoding")
}

// Package text is what the formats of text share: encodings, and lines.
package text

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// NameEncoding is the hint for text that cannot be read.
const NameEncoding = "name the right one with encoding: on the card, such as windows-1250 or shift_jis"

// EncodingKey names a card's encoding.
var EncodingKey = format.Key{Name: "encoding", Read: func(o *format.Options, v yamlfile.Value) { o.Encoding = v.Text() }}

// Encoding is the character encoding of a card. Without a Charset it is detected on reading, and UTF-8 on writing.
type Encoding struct{ *textfile.Charset }

var plainUTF8 = &textfile.Charset{Name: "UTF-8"}

// Named returns the encoding with the given name, which may be empty.
func Named(name string) (Encoding, error) {
	if name == "" {
		return Encoding{}, nil
	}
	name = strings.TrimSpace(name)
	if known := map[string]*textfile.Charset{
		"utf8": plainUTF8, "utf8bom": textfile.MarkedUTF8, "utf8sig": textfile.MarkedUTF8, "utf16": textfile.UTF16LE, "utf32": textfile.UTF32LE,
	}[strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name))]; known != nil {
		return Encoding{known}, nil
	}
	if page := ebcdicNamed(name); page != nil {
		return Encoding{page}, nil
	}
	found, err := ianaindex.IANA.Encoding(name)
	if err != nil || found == nil {
		if found, err = htmlindex.Get(name); err != nil || found == encoding.Replacement {
			return Encoding{}, fault.Hint(fmt.Errorf("unknown encoding %s", record.Excerpt(name)),
				"use an IANA name, such as utf-8, utf-16, windows-1252, iso-8859-15 or ibm037")
		}
	}
	if preferred, err := ianaindex.MIME.Name(found); err == nil {
		name = preferred
	}
	return Encoding{&textfile.Charset{Name: name, Encoding: found}}, nil
}

// Transcode returns a whole message without its mark, and as UTF-8 if its encoding is known.
func (e Encoding) Transcode(data []byte) ([]byte, Script, error) {
	found, skip := textfile.Sniff(data, e.Charset)
	s := Script{known: found}
	if data = data[skip:]; found == nil || found.Encoding == nil {
		return data, s, nil
	}
	data, err := found.Encoding.NewDecoder().Bytes(data)
	if err != nil {
		return nil, s, fault.New(fault.BadInput, "the data is not %s: %w", found.Name, err)
	}
	data, err = s.ToUTF8(data, 1)
	return data, s, err
}

// Decode returns a whole message as valid UTF-8.
func (e Encoding) Decode(ctx context.Context, data []byte) ([]byte, error) {
	data, script, err := e.Transcode(data)
	if err != nil {
		return nil, err
	}
	script.Warn = format.Warner(ctx)
	return script.ToUTF8(data, 1)
}

// A Script checks the characters of an input, piece by piece. If the encoding
// is not known, the first piece that is not ASCII decides between UTF-8 and
// Windows-1252, and later pieces must agree.
type Script struct {
	Warn             func(text string) // may be nil
	known            *textfile.Charset
	sawUTF8, sawANSI bool
}

// NewScript returns the Script of an input that has no byte order mark.
func (e Encoding) NewScript(warn func(string)) Script { return Script{Warn: warn, known: e.Charset} }

// ToUTF8 returns a piece of input, which starts at the given line, as valid UTF-8.
func (s *Script) ToUTF8(piece []byte, line int) ([]byte, error) {
	if isASCII(piece) {
		return piece, nil
	}
	valid := utf8.Valid(piece)
	switch {
	case s.known != nil && s.known.Encoding != nil:
		// The decoder has put U+FFFD for what it could not read.
		return piece, unreadable(piece, line, s.known.Name)
	case valid && !s.sawANSI:
		s.sawUTF8 = true
		return piece, nil
	case s.sawUTF8 || textfile.HoldsUTF8(piece):
		return nil, fault.Hint(record.BadLine(line+CountLines(piece[:invalidAt(piece)]), "the input mixes UTF-8 with another encoding"),
			"look for a character that was cut in two, and save all of it as UTF-8; or set encoding: on the card")
	case s.known != nil:
		return nil, unreadable(piece, line, s.known.Name)
	case !s.sawANSI && s.Warn != nil:
		s.Warn("the text is not UTF-8, and is read as Windows-1252; set encoding: on the card to confirm that, or to name another")
	}
	s.sawANSI = true
	piece, err := textfile.Windows1252.Encoding.NewDecoder().Bytes(piece)
	if err != nil {
		return nil, record.BadLine(line, "%v", err)
	}
	return piece, unreadable(piece, line, "UTF-8 or Windows-1252")
}

// unreadable reports the first invalid byte or replacement character, if any.
func unreadable(piece []byte, line int, name string) error {
	at := bytes.IndexRune(piece, utf8.RuneError)
	if at < 0 {
		return nil
	}
	return fault.Hint(record.BadLine(line+CountLines(piece[:at]), "the encoding is not %s", name), NameEncoding)
}

// invalidAt returns where the first byte that is not UTF-8 is, and 0 if there is none.
func invalidAt(data []byte) int {
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
	return 0
}

func isASCII(data []byte) bool {
	var all uint64
	for ; len(data) >= 8; data = data[8:] {
		all |= binary.LittleEndian.Uint64(data)
	}
	for _, b := range data {
		all |= uint64(b)
	}
	return all&0x8080808080808080 == 0
}

// CountLines counts line feeds.
func CountLines(data []byte) int { return bytes.Count(data, []byte{'\n'}) }

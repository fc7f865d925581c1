// Package text is what the formats of text share: encodings, and lines.
package text

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// NameEncoding is the hint for text that cannot be read.
const NameEncoding = "name the right one with encoding: on the card, such as windows-1252, windows-1250 or shift_jis"

// EncodingKey names a card's encoding.
var EncodingKey = format.Key{Name: "encoding"}

// Encoding is the character encoding of a card. Without a Charset it is UTF-8.
// On reading, a byte order mark comes before either.
type Encoding struct{ *textfile.Charset }

var plainUTF8 = &textfile.Charset{Name: "UTF-8"}

var withoutDashes = strings.NewReplacer("-", "", "_", "")

// Named returns the encoding with the given name, which may be empty.
func Named(name string) (Encoding, error) {
	if name == "" {
		return Encoding{}, nil
	}
	name = strings.TrimSpace(name)
	if known := map[string]*textfile.Charset{
		"utf8": plainUTF8, "utf8bom": textfile.MarkedUTF8, "utf8sig": textfile.MarkedUTF8, "utf16": textfile.UTF16LE, "utf32": textfile.UTF32LE,
	}[strings.ToLower(withoutDashes.Replace(name))]; known != nil {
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

// of returns the encoding of the data that starts so, and the length of its byte order mark.
func (e Encoding) of(start []byte) (_ Encoding, markSize int, _ error) {
	if marked := textfile.Marked(start); marked != nil {
		return Encoding{marked}, len(marked.Mark), nil
	}
	// In the wrong byte order UTF-16 is still valid, so nothing else would notice.
	if e.Charset == textfile.UTF16LE && len(start) > 0 {
		return e, 0, fault.Hint(record.BadLine(1, "the UTF-16 text has no byte order mark"),
			"name its byte order with encoding: utf-16le or utf-16be on the card")
	}
	return e, 0, nil
}

// Converts reports whether the encoding is another than UTF-8.
func (e Encoding) Converts() bool { return e.Charset != nil && e.Encoding != nil }

// Transcode returns a whole message as UTF-8 and without its byte order mark.
// It leaves a message that needs no converting unchecked, for a parser that checks as it goes.
func (e Encoding) Transcode(data []byte) ([]byte, error) {
	e, markSize, err := e.of(data)
	if err != nil || !e.Converts() {
		return data[markSize:], err
	}
	data, err = e.Encoding.NewDecoder().Bytes(data[markSize:])
	if err != nil {
		return nil, fault.New(fault.BadInput, "the data is not %s: %w", e.Name, err)
	}
	if err := e.Check(data, 1); err != nil {
		return nil, err
	}
	return data, nil
}

// Decode returns a whole message as valid UTF-8.
func (e Encoding) Decode(data []byte) ([]byte, error) {
	data, err := e.Transcode(data)
	if err != nil {
		return nil, err
	}
	if err := (Encoding{}).Check(data, 1); err != nil {
		return nil, err
	}
	return data, nil
}

// Check refuses a piece of input that was not valid in the encoding. The piece
// has been converted to UTF-8, and starts at the given line.
func (e Encoding) Check(piece []byte, line int) error {
	at := -1
	if e.Converts() {
		at = bytes.IndexRune(piece, utf8.RuneError) // the decoder's stand-in for what it could not read
	} else if !utf8.Valid(piece) {
		at = invalidAt(piece)
	}
	if at < 0 {
		return nil
	}
	return fault.Hint(record.BadLine(line+CountLines(piece[:at]), "the encoding is not %s", cmp.Or(e.Charset, plainUTF8).Name), NameEncoding)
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

// CountLines counts line feeds.
func CountLines(data []byte) int { return bytes.Count(data, []byte{'\n'}) }

package fixed

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

const (
	notASCII = 0xff
	escape   = 0x1b
	// ebcdicNewLine is the line end of z/OS, beside the line feed that every encoding has.
	ebcdicNewLine = 0x15
)

// charset is an encoding, with tables for the characters of ASCII, which most records keep to.
type charset struct {
	text.Encoding
	name   string
	ascii  [256]byte // the character of each byte, or notASCII
	native [256]byte // the byte of each character
	has    [256]bool // by character
	ends   [256]bool // the bytes that end a line
	space  byte
	ebcdic bool
}

func newCharset(name string) (*charset, error) {
	named, err := text.Named(name)
	if err != nil {
		return nil, err
	}
	c := &charset{Encoding: named.KeepingNEL(), name: "UTF-8"}
	if c.Charset != nil {
		c.name = c.Name
	}
	if digit, _ := c.Finish([]byte("0"), 0, true); len(digit) != 1 {
		return nil, fault.Hint(fmt.Errorf("fixed records cannot be in %s", name), "use an encoding with one byte for a digit and no byte order mark")
	}
	for b := range c.ascii {
		decoded := []byte{byte(b)}
		if c.Converts() {
			decoded, _ = c.newDecoder().Bytes(decoded) // a failure leaves the byte out of the tables
		}
		c.ascii[b] = notASCII
		// An escape may change the meaning of the bytes after it.
		if len(decoded) == 1 && decoded[0] < utf8.RuneSelf && decoded[0] != escape {
			char := decoded[0]
			c.ascii[b], c.native[char] = char, byte(b)
			c.has[char] = true
			c.ends[b] = char == '\n' || char == '\r'
		}
	}
	c.space = c.native[' ']
	c.ebcdic = c.native['0'] == 0xf0
	c.ends[ebcdicNewLine] = c.ebcdic
	return c, nil
}

// newDecoder returns nil for UTF-8.
func (c *charset) newDecoder() *encoding.Decoder {
	if !c.Converts() {
		return nil
	}
	return c.Charset.Encoding.NewDecoder()
}

// text converts a field to UTF-8, and reports whether it was valid.
func (c *charset) text(a *record.Arena, decoder *encoding.Decoder, field []byte) (_ []byte, ok bool) {
	converted := a.Room(len(field))[:len(field)]
	switch {
	case c.toASCII(converted, field):
		return converted, true
	case decoder == nil:
		return append(converted[:0], field...), utf8.Valid(field)
	}
	converted, err := decoder.Bytes(field)
	return converted, err == nil && !bytes.ContainsRune(converted, utf8.RuneError)
}

// toASCII fills converted with a field's characters, and reports whether ASCII has them all.
func (c *charset) toASCII(converted, field []byte) bool {
	var all byte
	converted = converted[:len(field)] // which spares the loop its checks
	for i, b := range field {
		char := c.ascii[b]
		converted[i] = char
		all |= char
	}
	return all < utf8.RuneSelf
}

// convert turns UTF-8 into the encoding, perhaps in place.
func (c *charset) convert(chars []byte) ([]byte, error) {
	for _, char := range chars {
		if c.has[char] {
			continue
		}
		if !utf8.Valid(chars) {
			return nil, text.NotText(c.name)
		}
		return c.Finish(chars, 0, false)
	}
	for i, char := range chars {
		chars[i] = c.native[char]
	}
	return chars, nil
}

func (c *charset) fromASCII(dst []byte, chars string) []byte {
	for i := range len(chars) {
		dst = append(dst, c.native[chars[i]])
	}
	return dst
}

// indexLineEnd returns where the first line ends, or -1.
func (c *charset) indexLineEnd(data []byte) int {
	for i, b := range data {
		if c.ends[b] {
			return i
		}
	}
	return -1
}

func (c *charset) trimLineEnd(data []byte) []byte {
	for len(data) > 0 && c.ends[data[len(data)-1]] {
		data = data[:len(data)-1]
	}
	return data
}

// trim drops the spaces and low-values that pad a text.
func (c *charset) trim(field []byte) []byte {
	end := len(field)
	for end > 0 && (field[end-1] == c.space || field[end-1] == 0) {
		end--
	}
	return field[:end]
}

// isBlank reports whether a field has spaces, low-values or high-values throughout.
func (c *charset) isBlank(field []byte) bool {
	first := field[0]
	return (first == c.space || first == 0 || first == 0xff) && bytes.Count(field, field[:1]) == len(field)
}

func fill(field []byte, b byte) {
	for i := range field {
		field[i] = b
	}
}

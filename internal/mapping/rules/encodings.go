package rules

import (
	"errors"
	"unicode/utf8"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// encodingFunctions turn bytes into text and back, as a card with that encoding would.
var encodingFunctions = map[string]function{
	"decode": {2, 2, decodeText},
	"encode": {2, 2, encodeText},
}

var encodings = memo[text.Encoding]{build: func(name string) (text.Encoding, error) {
	if name == "" {
		return text.Encoding{}, errors.New("the encoding's name is empty")
	}
	return text.Named(name)
}}

func decodeText(c *call) value {
	data := c.text(0)
	encoding, err := encodings.get(c.text(1))
	if !c.succeeds(err) {
		return value{}
	}
	decoded, err := encoding.Decode([]byte(data))
	switch {
	case err != nil:
		return c.fail(hinted("name the right encoding as the second argument", "%w", err))
	case len(decoded) > record.MaxSize:
		return c.fail(errTooLarge)
	}
	return record.NewUntyped(record.ViewText(decoded).Text())
}

func encodeText(c *call) value {
	plain := c.text(0)
	encoding, err := encodings.get(c.text(1))
	if !c.succeeds(err) {
		return value{}
	}
	if !utf8.ValidString(plain) {
		return c.fail(hinted("turn them into text with decode first", "the bytes are not UTF-8 text"))
	}
	encoded, err := encoding.Finish([]byte(plain), 0, true)
	if len(encoded) > record.MaxSize {
		return c.fail(errTooLarge)
	}
	return c.result(record.NewBinary(string(encoded)), err)
}

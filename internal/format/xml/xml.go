// Package xml is the format xml. A message or a file is one document.
package xml

import (
	"io"

	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/text"
)

// Format is its row in the table of formats.
var Format = &format.Format{Name: "xml", Document: true, New: fromCard, Keys: []format.Key{
	text.EncodingKey,
	{Name: "lists", Side: "input", ForRules: true},
	{Name: "root", Side: "output"},
	text.LineEndKey,
}}

// Options are a card's keys.
type Options struct {
	Encoding string
	Lists    []string // elements that are lists even when there is one
	Root     string   // the element around the records of a rolled file
	CRLF     bool
}

func fromCard(c format.Card) (format.Codec, error) {
	o := Options{Encoding: c.Get("encoding").Text(), CRLF: text.WantsCRLF(c)}
	if c.Output {
		o.Root = c.Get("root").Text()
	} else {
		o.Lists = c.Get("lists").Texts()
	}
	return New(o)
}

type codec struct {
	text.Writer
	lists []string
	root  string
}

// New checks the options.
func New(o Options) (format.Codec, error) {
	encoding, err := text.Named(o.Encoding)
	c := &codec{lists: o.Lists, root: o.Root}
	c.Writer = text.Writer{Encoding: encoding, AppendValue: c.appendDocument, CRLF: o.CRLF}
	if err == nil && c.root != "" {
		err = c.checkRoot()
	}
	return c, err
}

func (c *codec) NewReader(file io.Reader, _ func(string)) format.Reader {
	return &text.Whole{Codec: c, File: file}
}

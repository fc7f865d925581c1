// Package xml is the format xml. A message or a file is one document.
package xml

import (
	"io"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/text"
)

// Format is its row in the table of formats.
var Format = &format.Format{Name: "xml", Document: true, New: newCodec, Keys: []format.Key{
	text.EncodingKey,
	{Name: "lists", Side: "input", Read: func(o *format.Options, v yamlfile.Value) { o.Lists = v.Texts() }},
	{Name: "root", Side: "output", Read: func(o *format.Options, v yamlfile.Value) { o.Root = v.Text() }},
	text.LineEndKey,
}}

type codec struct {
	text.Writer
	lists []string
	root  string
}

func newCodec(o format.Options) (_ format.Codec, err error) {
	c := &codec{lists: o.Lists, root: o.Root}
	c.AppendValue, c.CRLF = c.appendDocument, o.CRLF
	if c.Encoding, err = text.Named(o.Encoding); err == nil && c.root != "" {
		err = c.checkRoot()
	}
	return c, err
}

func (c *codec) NewReader(file io.Reader, _ func(string)) format.Reader {
	return &text.Whole{Codec: c, File: file}
}
func (c *codec) NewWriter() format.Writer { return c.Writer }

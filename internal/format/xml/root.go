package xml

import (
	"fmt"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

func (c *codec) checkRoot() error {
	if !isXMLName(c.root) {
		return fault.Hint(fmt.Errorf("root cannot be %s", record.Excerpt(c.root)), "a name starts with a letter or _, and has no spaces and no prefix")
	}
	_, err := c.Finish([]byte(c.root), 0, false)
	return err
}

// NewEnclosedWriter implements format.Encloser. With a root, each record is one of its elements.
func (c *codec) NewEnclosedWriter() (_ format.Writer, epilogue []byte) {
	if c.root == "" {
		return c.NewWriter(), nil
	}
	lineEnd := text.LineEnd(c.CRLF)
	w := rootWriter{Writer: c.Writer}
	w.AppendValue = func(dst []byte, v record.Value) ([]byte, error) { return appendElement(dst, "", v) }
	// checkRoot has seen that the encoding has the name's characters.
	w.preamble, _ = c.Finish([]byte(c.declaration()+lineEnd+"<"+c.root+">"+lineEnd), 0, true)
	epilogue, _ = c.Finish([]byte("</"+c.root+">"+lineEnd), 0, false)
	return w, epilogue
}

type rootWriter struct {
	text.Writer
	preamble []byte
}

func (w rootWriter) Preamble() []byte { return w.preamble }

package xml

import (
	"bytes"
	"fmt"
	"io"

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

// AppendBody gives a document, or with a root one of its elements.
func (c *codec) AppendBody(dst []byte, v record.Value) ([]byte, error) {
	w := c.Writer
	if c.root != "" {
		w.AppendValue = func(dst []byte, v record.Value) ([]byte, error) { return appendElement(dst, "", v) }
	}
	return w.AppendBody(dst, v)
}

func (c *codec) NewEnvelope(file format.File) format.Envelope {
	frame := c.Frame()
	frame.Kind = "xml " + frame.Kind
	if c.root == "" {
		return &documents{Frame: frame, several: file.Stream}
	}
	// checkRoot has seen that the encoding has the name's characters.
	if file.Stream {
		declaration, _ := c.Finish([]byte(c.declaration()), 0, false)
		return &documents{Frame: frame, several: true, declaration: declaration}
	}
	lineEnd := text.LineEnd(c.CRLF)
	frame.Head, _ = c.Finish([]byte(c.declaration()+lineEnd+"<"+c.root+">"+lineEnd), 0, true)
	frame.Tail, _ = c.Finish([]byte("</"+c.root+">"+lineEnd), 0, false)
	return frame
}

// documents is the envelope of records that are whole documents. A file has room for one, and a stream for any number.
type documents struct {
	format.Frame
	several     bool
	declaration []byte // if the bodies lack it
	filled      bool
}

const severalDocumentsHint = "give the card roll: for a file each, roll: and root: for one element around them, or the input fetch: integral so that a rule builds one document; " +
	"format: text with toXML in the rule writes a document on each line"

// The map is at fault and not the message, so this is no bad data.
var errSecondDocument = format.Misfit{Reason: fault.Refuse("a second XML document would spoil the file", severalDocumentsHint)}

func (d *documents) Continue(existing *io.SectionReader) ([]byte, error) {
	if existing.Size() > int64(len(d.Head)) {
		return nil, errSecondDocument.Reason
	}
	return d.Frame.Continue(existing)
}

func (d *documents) Wrap(dst, body []byte) ([]byte, error) {
	if d.filled {
		return nil, errSecondDocument
	}
	return append(append(dst, d.declaration...), body...), nil
}

func (d *documents) Add([]byte) { d.filled = !d.several }

const filledMark = "filled "

func (d *documents) State() []byte {
	if d.filled {
		return append([]byte(filledMark), d.Frame.State()...)
	}
	return d.Frame.State()
}

func (d *documents) Restore(state []byte) bool {
	state, d.filled = bytes.CutPrefix(state, []byte(filledMark))
	return d.Frame.Restore(state)
}

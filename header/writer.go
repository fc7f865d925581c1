package header

import (
	"bytes"
	"io"

	"kafka-adapter/internal/fault"
)

const (
	// blockSize is how much is gathered for one write: enough
	// to make system calls rare, little enough to stay in the processor's cache.
	blockSize = 256 << 10
	// directSize is the size from which copying a payload costs more than
	// writing it by itself.
	directSize = 64 << 10
)

const (
	warnTombstoneBare = "a tombstone (null value) has no bytes to write; the json format shows it"
	warnLineBreak     = "a payload holds a line break, so it will read back as several messages; the json format keeps it whole"
	warnEmptyLine     = "an empty or null payload was written as an empty line, which reading skips; the json format keeps it"
)

// A Writer writes messages to a stream. It buffers, so call Flush at the end.
// Once the stream has failed, every call returns that error until Reset.
type Writer struct {
	out      io.Writer
	shape    shape
	layout   Layout
	nested   Nested
	start    jsonStart
	warnings warner
	invalid  error // what is wrong with the options
	err      error
	buf      []byte
}

// NewWriter returns a Writer that writes to w.
func NewWriter(w io.Writer, o Options) *Writer {
	shape, err := o.shape()
	return &Writer{out: w, shape: shape, layout: o.Layout, nested: o.Nested, warnings: warner{warn: o.Warn}, invalid: err, err: err}
}

// Reset drops what has not been flushed, and goes on writing to out.
// Warnings that were given are not given again.
func (w *Writer) Reset(out io.Writer) {
	w.out, w.buf, w.err = out, w.buf[:0], w.invalid
}

// Write adds m to the stream and keeps no reference to it. A message that is
// too large is refused whole, and the stream stays usable.
func (w *Writer) Write(m *Message) error {
	if w.err != nil {
		return w.err
	}
	if size := w.sizeOf(m); size > MaxMessageSize {
		return fault.New(fault.BadOutput, "a message of %d bytes is over the limit of %s", size, limitText)
	}
	switch w.shape {
	case bareShape:
		if m.Value == nil {
			w.warnings.once(warnTombstoneBare)
		}
		w.payload(m.Value)
	case sizedShape:
		w.sizedPayload(m.Value)
	case frameShape:
		w.buf = appendHeader(w.buf, m, w.layout)
		w.sizedPayload(m.Value)
	case linesShape:
		w.line(m.Value)
	case jsonShape:
		w.buf = appendJSON(w.start.append(w.buf, m), m, w.nested)
	}
	if len(w.buf) >= blockSize {
		return w.Flush()
	}
	return w.err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	w.send(w.buf)
	w.buf = w.buf[:0]
	return w.err
}

func (w *Writer) sizeOf(m *Message) int {
	switch w.shape {
	case frameShape:
		return headerSize(m, w.layout.Version) + lengthSize + len(m.Value)
	case jsonShape:
		return m.Size()
	default:
		return len(m.Value)
	}
}

func (w *Writer) line(value []byte) {
	if len(value) == 0 {
		w.warnings.once(warnEmptyLine)
	} else if bytes.IndexByte(value, '\n') >= 0 {
		w.warnings.once(warnLineBreak)
	}
	w.payload(value)
	w.buf = append(w.buf, '\n')
}

func (w *Writer) sizedPayload(value []byte) {
	w.buf = appendLength(w.buf, value, !w.layout.EmptyTombstones)
	w.payload(value)
}

func (w *Writer) payload(value []byte) {
	if len(value) < directSize {
		w.buf = append(w.buf, value...)
	} else if w.Flush() == nil {
		w.send(value)
	}
}

func (w *Writer) send(data []byte) {
	if w.err != nil || len(data) == 0 {
		return
	}
	n, err := w.out.Write(data)
	if err == nil && n < len(data) {
		err = io.ErrShortWrite
	}
	w.err = fault.Default(fault.TargetDown, err)
}

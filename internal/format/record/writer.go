package record

import (
	"sync"
)

// Writer encodes the records of one file. It is safe for concurrent use.
type Writer struct {
	codec *Codec
	mutex sync.Mutex // guards rows
	rows  *csvWriter
}

// NewWriter returns the writer for one file.
func (c *Codec) NewWriter() *Writer { return &Writer{codec: c, rows: c.newCSVWriter()} }

// Append appends v as one record, with a line end unless the format is bytes.
// In CSV a list gives a row for each item. Errors are fault.BadOutput.
func (w *Writer) Append(dst []byte, v Value) ([]byte, error) {
	if w.codec.options.Format == CSV {
		return w.appendRows(dst, v)
	}
	start := len(dst)
	dst, err := w.codec.appendValue(dst, v)
	if err != nil {
		return nil, err
	}
	if w.codec.options.Format != Bytes {
		dst = append(dst, '\n')
	}
	return w.codec.finish(dst, start, "")
}

func (w *Writer) appendRows(dst []byte, v Value) ([]byte, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	before := w.rows.columns
	out, err := w.rows.appendRows(dst, v)
	if err == nil && before == nil {
		_, err = w.preamble()
	}
	if err == nil {
		out, err = w.codec.finish(out, len(dst), "")
	}
	if err != nil {
		w.rows.columns = before // a row that was refused does not fix the columns
		return nil, err
	}
	return out, nil
}

// Preamble returns what a new file starts with: a byte order mark if the
// encoding has one, and a CSV header once a row has been appended.
func (w *Writer) Preamble() []byte {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	preamble, _ := w.preamble() // appendRows has seen it succeed
	return preamble
}

func (w *Writer) preamble() ([]byte, error) {
	return w.codec.finish(w.rows.appendHeader(nil), 0, w.codec.charset.mark())
}

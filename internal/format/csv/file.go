package csv

import (
	"errors"
	"io"
	"strings"
	"sync"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// fileWriter keeps one file's rows under one header.
type fileWriter struct {
	codec *codec
	mutex sync.Mutex // guards rows
	rows  *writer
}

// Append gives a row for each item of a list.
func (w *fileWriter) Append(dst []byte, v record.Value) ([]byte, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	before := w.rows.columns
	out, err := w.rows.appendRows(dst, v)
	if err == nil && before == nil {
		_, err = w.preamble()
	}
	if err == nil {
		out, err = w.codec.Finish(out, len(dst), false)
	}
	if err != nil {
		w.rows.columns = before // a row that was refused does not fix the columns
	}
	return out, err
}

func (w *fileWriter) Preamble() []byte {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	preamble, _ := w.preamble() // Append has seen it succeed
	return preamble
}

func (w *fileWriter) preamble() ([]byte, error) {
	return w.codec.Finish(w.rows.appendHeader(nil), 0, true)
}

// Continue gives the rows the file's columns and delimiter.
func (w *fileWriter) Continue(existing io.Reader) error {
	in, err := text.Writer{Encoding: w.codec.Encoding}.Reopen(existing)
	if err != nil || w.rows.headless {
		return err
	}
	rows := reader{codec: w.codec, in: in}
	if err := rows.readHeader(); errors.Is(err, io.EOF) {
		// Only an empty file gets a header, and without one the first row would pass for it.
		return fault.Hint(errors.New("the file has no header row, and is not empty"), "remove the file, or give it a header")
	} else if err != nil {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.rows.delimiter, w.rows.columns = rows.delimiter, rows.columns
	for i, name := range w.rows.columns {
		if original, ok := strings.CutPrefix(name, "'"); ok && !w.rows.formulas && isFormula(original) {
			w.rows.columns[i] = original
		}
	}
	return nil
}

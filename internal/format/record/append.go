package record

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
)

// sampleSize is how much of a file is searched for bytes of another encoding.
const sampleSize = 1 << 20

// Continue prepares to append to a file that is not empty, and refuses one that
// the records would spoil. CSV rows then have the file's columns and delimiter.
func (w *Writer) Continue(existing io.Reader) error {
	sample, err := io.ReadAll(io.LimitReader(existing, sampleSize))
	if err != nil {
		return err
	}
	if err := w.checkEncoding(sample); err != nil {
		return err
	}
	r := w.codec.NewReader(io.MultiReader(bytes.NewReader(sample), existing))
	r.in.detectEncoding(w.codec.charset)
	switch format := w.codec.options.Format; {
	case format == JSON && r.json.startsWithArray():
		return fault.Hint(errors.New("the file is one JSON array, which a line after it would spoil"),
			"convert it to a value on each line, or write to a new file")
	case format == CSV && !w.rows.headless:
		return w.followHeader(&r.rows)
	}
	return nil
}

func (w *Writer) checkEncoding(sample []byte) error {
	own := w.codec.charset
	if own == nil {
		own = &charset{name: "UTF-8"}
	}
	if found, _ := sniff(sample, own); found.encoding != own.encoding {
		return fault.Hint(errors.New("the file is "+found.name+", and the card writes another encoding"),
			"set encoding: on the card to the file's own, such as utf-16 or utf-16be, or write to a new file")
	}
	if len(sample) == sampleSize {
		sample = sample[:bytes.LastIndexByte(sample, '\n')+1] // the cut may fall inside a character
	}
	// Lines of text may hold any bytes, so an earlier run could have written these.
	if own.encoding == nil && w.codec.options.Format != Lines && !utf8.Valid(sample) {
		return fault.Hint(errors.New("the file is not UTF-8, which the card writes"), nameEncoding)
	}
	return nil
}

func (w *Writer) followHeader(rows *csvReader) error {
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

package file

import (
	"bytes"
	"os"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
)

// continueFile makes appended records fit what the file holds already.
func (w *writer) continueFile(size int64) error {
	if size == 0 || w.records == nil || w.spec.Format.Opaque {
		return nil // there is nothing to fit, and any real trouble shows at commit
	}
	existing, err := os.OpenFile(w.path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer existing.Close()
	w.filled.Store(true)
	if err := w.records.Continue(existing); err != nil || !w.env.Live() {
		return err
	}
	ended, err := endLastLine(existing, size, w.spec.Fields)
	if ended {
		w.env.WarnOnce(w.spec.String() + ": the last line of " + w.path + " had no end, and was given one; check that it is a whole record")
	}
	return err
}

// endLastLine keeps the first new record from running into the last old one.
func endLastLine(file *os.File, size int64, fields yamlfile.Fields) (ended bool, _ error) {
	lines, err := plain.Text.New(format.Options{Encoding: fields.Get("encoding").Text()})
	if err != nil {
		return false, err
	}
	writer := lines.NewWriter()
	lineEnd, err := writer.Append(nil, record.NewText(""))
	if err != nil || size <= int64(len(writer.Preamble())) {
		return false, err
	}
	last := make([]byte, min(size, int64(len(lineEnd))))
	if _, err := file.ReadAt(last, size-int64(len(last))); err != nil || bytes.Equal(last, lineEnd) {
		return false, err
	}
	if fields.Get("line_end").Choice("lf", "crlf") == "crlf" {
		if lineEnd, err = writer.Append(nil, record.NewText("\r")); err != nil {
			return false, err
		}
	}
	_, err = file.Write(lineEnd)
	return err == nil, err
}

package text

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/window"
)

// Scanner is a window on a text. It grows to hold one record and no more.
type Scanner struct {
	window.Window
	Encoding
	// Warn, unless it is nil, hears of what may be a mistake in the text.
	Warn    func(text string)
	Line    int  // that of Data[0]
	afterCR bool // the last line ended in a CR whose LF may yet arrive
	begun   bool
}

// NewScanner returns the text of a file.
func (e Encoding) NewScanner(file io.Reader) *Scanner {
	return &Scanner{Window: window.Window{Source: file}, Encoding: e, Line: 1}
}

// ScannerOf returns the text of a message that has been through Transcode.
func ScannerOf(data []byte) *Scanner {
	return &Scanner{Window: window.Window{Data: data, Err: io.EOF}, Line: 1, begun: true}
}

// Has reports whether there is a byte at i, reading up to it if need be.
func (in *Scanner) Has(i int) bool { return i < len(in.Data) || in.readTo(i) }

func (in *Scanner) readTo(i int) bool {
	// The slack lets a record of exactly the limit be followed by its line end.
	const most = record.MaxSize + len("\r\n")
	if !in.begun {
		in.begin()
	}
	for i >= len(in.Data) {
		if in.Err == nil && len(in.Data) > most {
			in.Err = record.BadLine(in.Line, "the record is %s", record.OverLimit)
		}
		if !in.Fill(most + 1) {
			return false
		}
	}
	return true
}

// begin drops a byte order mark, and arranges to convert what follows.
func (in *Scanner) begin() {
	in.begun = true
	// Wait for more bytes only while they can matter: a pipe may hold one short line.
	for textfile.MarkUndecided(in.Data) {
		if !in.Need(len(in.Data) + 1) {
			break
		}
	}
	found, markSize, err := in.of(in.Data)
	if err := cmp.Or(refuseContainer(in.Data), err); err != nil {
		in.Data, in.Err = nil, err
		return
	}
	in.Data, in.Encoding = in.Data[markSize:], found
	if found.Converts() {
		in.Window.Decode(found.Encoding)
	}
}

// ReadLine returns the next line as UTF-8, valid until the next call. A line
// ends in LF, CRLF, CR, or the CR CR LF that a second conversion leaves.
func (in *Scanner) ReadLine() ([]byte, error) {
	if in.afterCR && in.Has(0) {
		if in.Data[0] == '\n' {
			in.Data = in.Data[1:]
		} else if in.Data[0] == '\r' && in.Has(1) && in.Data[1] == '\n' {
			in.Data = in.Data[2:]
		}
	}
	end := 0
	for in.Has(end) {
		data := in.Data
		for end < len(data) && (data[end] > '\r' || data[end] != '\n' && data[end] != '\r') {
			end++
		}
		if end < len(data) {
			in.Data, in.afterCR = data[end+1:], data[end] == '\r'
			return in.finishLine(data[:end])
		}
	}
	if err := in.Failure(); err != nil {
		return nil, err
	}
	last := bytes.TrimRight(in.Data, "\x1a") // the end-of-file mark of DOS
	in.Data = nil
	if len(last) == 0 {
		return nil, io.EOF
	}
	// A Windows copy gives a file its full size first, and the part that has not arrived reads as NUL bytes.
	if bytes.HasSuffix(last, []byte{0, 0}) {
		return nil, fault.Hint(record.BadLine(in.Line, "the file ends in NUL bytes, so it is incomplete or not text"),
			"have it sent again; for packed numbers, set format: fixed; for other binary data, set format: bytes on the card, with record_length: if the records have one length")
	}
	return in.finishLine(last)
}

func (in *Scanner) finishLine(line []byte) ([]byte, error) {
	in.Line++
	if len(line) > record.MaxSize {
		return nil, record.BadLine(in.Line-1, "the record is %s", record.OverLimit)
	}
	// Files that were joined together have a mark at each seam.
	if strings.HasPrefix(jsonscan.View(line), textfile.UTF8Mark) {
		line = line[len(textfile.UTF8Mark):]
	}
	if err := in.Check(line, in.Line-1); err != nil {
		return nil, err
	}
	return line, nil
}

// Whole is the format.Reader of a file that is one record.
type Whole struct {
	Codec format.Codec
	File  io.Reader
}

func (w *Whole) Read(ctx context.Context, a *record.Arena) (format.Record, error) {
	if w.File == nil {
		return format.Record{}, io.EOF
	}
	in := window.Window{Source: w.File}
	w.File = nil
	if in.Need(record.MaxSize + 1) {
		return format.Record{}, record.BadLine(1, "the file is one record, and %s", record.OverLimit)
	}
	if in.Failure() != nil || len(in.Data) == 0 {
		return format.Record{}, in.Err
	}
	// The buffer is never written again, so the value may point into it.
	v, err := w.Codec.Decode(ctx, a, in.Data)
	return format.Record{Value: v, Raw: in.Data, Line: 1}, err
}

package record

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/transform"

	"kafka-adapter/internal/growth"
)

// An input is a window on a stream. It grows to hold one record and no more.
type input struct {
	from    io.Reader
	buffer  []byte
	data    []byte // what has been read and not yet consumed
	err     error  // why no more can be read
	line    int    // that of data[0]
	afterCR bool   // the last line ended in a CR whose LF may yet arrive
	script  script
}

// fill reads more, and reports whether there was any.
func (in *input) fill() bool {
	const room = 64 << 10
	// The slack lets a record of exactly the limit be followed by its line end.
	if in.err == nil && len(in.data) > MaxSize+len("\r\n") {
		in.err = badLine(in.line, "the record is %s", overLimit)
	}
	if in.err != nil {
		return false
	}
	if len(in.data) == cap(in.data) {
		if len(in.data) >= len(in.buffer)/2 {
			in.buffer = make([]byte, max(growth.Next(len(in.buffer), MaxSize+room), room))
		}
		in.data = in.buffer[:copy(in.buffer, in.data)]
	}
	for range 100 {
		n, err := in.from.Read(in.data[len(in.data):cap(in.data)])
		in.data, in.err = in.data[:len(in.data)+n], err
		if n > 0 || err != nil {
			return n > 0
		}
	}
	in.err = io.ErrNoProgress
	return false
}

// has reports whether there is a byte at i, reading up to it if need be.
func (in *input) has(i int) bool {
	for i >= len(in.data) {
		if !in.fill() {
			return false
		}
	}
	return true
}

// failure returns what ended the stream, unless it simply ran out.
func (in *input) failure() error {
	if errors.Is(in.err, io.EOF) {
		return nil
	}
	return in.err
}

// detectEncoding drops a byte order mark, and arranges to transcode what follows.
func (in *input) detectEncoding(given *charset) {
	// Wait for four bytes only if they can matter: a pipe may hold one short line.
	if in.has(1) && (in.data[0] == 0 || in.data[0] >= 0xef || in.data[1] == 0) {
		in.has(3)
	}
	found, skip := sniff(in.data, given)
	in.data, in.script.known = in.data[skip:], found
	if found == nil || found.encoding == nil || in.failure() != nil {
		return
	}
	var rest io.Reader = bytes.NewReader(in.data)
	if in.err == nil {
		rest = io.MultiReader(rest, in.from)
	}
	in.from = transform.NewReader(rest, found.encoding.NewDecoder())
	in.buffer, in.data, in.err = nil, nil, nil
}

// readLine returns the next line as UTF-8, valid until the next call. A line
// ends in LF, CRLF, CR, or the CR CR LF that a second conversion leaves.
func (in *input) readLine() ([]byte, error) {
	if in.afterCR && in.has(0) {
		if in.data[0] == '\n' {
			in.data = in.data[1:]
		} else if in.data[0] == '\r' && in.has(1) && in.data[1] == '\n' {
			in.data = in.data[2:]
		}
	}
	end := 0
	for in.has(end) {
		data := in.data
		for end < len(data) && (data[end] > '\r' || data[end] != '\n' && data[end] != '\r') {
			end++
		}
		if end < len(data) {
			in.data, in.afterCR = data[end+1:], data[end] == '\r'
			return in.finishLine(data[:end])
		}
	}
	if err := in.failure(); err != nil {
		return nil, err
	}
	last := bytes.TrimRight(in.data, "\x1a") // the end-of-file mark of DOS
	if in.data = nil; len(last) == 0 {
		return nil, io.EOF
	}
	return in.finishLine(last)
}

func (in *input) finishLine(line []byte) ([]byte, error) {
	in.line++
	if len(line) > MaxSize {
		return nil, badLine(in.line-1, "the record is %s", overLimit)
	}
	// Files that were joined together have a mark at each seam.
	if strings.HasPrefix(view(line), utf8Mark) {
		line = line[len(utf8Mark):]
	}
	return in.script.toUTF8(line, in.line-1)
}

// readAll returns the rest of the stream.
func (in *input) readAll() ([]byte, error) {
	if in.has(MaxSize) {
		return nil, badLine(in.line, "the file is one record, and %s", overLimit)
	}
	return in.data, in.failure()
}

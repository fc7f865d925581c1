package header

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/window"
)

const (
	limitText = "128 MiB"
	// maxTopicNames bounds the names that a Reader remembers.
	maxTopicNames = 1024
)

// A Reader reads messages from a stream. It never waits for more input than
// the next message needs, so it can follow a pipe. Once it has failed, every
// Read returns that error until Reset.
type Reader struct {
	in       window.Window
	shape    shape
	layout   Layout
	warnings warner
	invalid  error // what is wrong with the options
	err      error

	number int64 // of the message being read, from 1
	byteAt int64 // where it starts in a binary stream
	lineAt int64 // where it starts in a text
	lines  lineReader
	json   jsonReader
	nested Nested

	fields []Field
	topics topicNames
}

// NewReader returns a Reader that reads from r.
func NewReader(r io.Reader, o Options) *Reader {
	shape, err := o.shape()
	reader := &Reader{shape: shape, layout: o.Layout, nested: o.Nested, warnings: warner{warn: o.Warn}, invalid: err}
	reader.Reset(r)
	return reader
}

// Reset drops what was read ahead, and starts on another stream. Warnings
// that were given are not given again.
func (r *Reader) Reset(source io.Reader) {
	r.in.Reset(source)
	r.err, r.number, r.byteAt, r.lineAt = r.invalid, 0, 0, 0
	r.lines = lineReader{in: &r.in}
	r.json = jsonReader{Scanner: jsonscan.Scanner{Lines: &r.json, Store: r.json.Store}, lines: &r.lines}
}

// Read stores the next message in m, or returns io.EOF at the end of the
// stream. Where the stream names no partition, m gets AnyPartition. The slices
// in m are valid until the next call; Clone the message to keep it longer.
func (r *Reader) Read(m *Message) error {
	if r.err != nil {
		return r.err
	}
	*m = Message{Partition: AnyPartition}
	r.number++
	r.byteAt = r.in.Offset()
	switch r.shape {
	case bareShape:
		r.err = r.readWhole(m)
	case sizedShape, frameShape:
		r.err = r.readBinary(m)
	case linesShape:
		r.err = r.readLine(m)
	case jsonShape:
		r.err = r.readJSON(m)
	}
	if r.err != nil && !errors.Is(r.err, io.EOF) {
		r.err = fault.Default(fault.SourceDown, r.err)
	}
	return r.err
}

// Position says where in the stream the latest Read began, for an error
// message: "line 7", or "frame 3 at byte 120".
func (r *Reader) Position() string {
	switch r.shape {
	case linesShape, jsonShape:
		return fmt.Sprintf("line %d", r.lineAt)
	case frameShape:
		return fmt.Sprintf("frame %d at byte %d", r.number, r.byteAt)
	default:
		return fmt.Sprintf("message %d at byte %d", r.number, r.byteAt)
	}
}

// readWhole makes one message of the whole stream.
func (r *Reader) readWhole(m *Message) error {
	if bytesLeft(r.in.Source) > MaxMessageSize || r.in.Need(MaxMessageSize+1) {
		return fault.Hint(
			fault.New(fault.BadInput, "the input is one message, and is over the limit of %s", limitText),
			"if it holds a message on each line, read it in the lines format")
	}
	data := r.in.Data
	if len(data) == 0 || r.in.Failure() != nil {
		return r.in.Err
	}
	m.Value = data[:len(data):len(data)]
	r.in.Data = r.in.Data[len(data):]
	return nil
}

// bytesLeft returns how much of a regular file is unread, and 0 for any other source.
func bytesLeft(source io.Reader) int64 {
	file, ok := source.(interface {
		io.Seeker
		Stat() (fs.FileInfo, error)
	})
	if !ok {
		return 0
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	at, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0
	}
	return info.Size() - at
}

// topicNames turns bytes into strings without allocating for each message.
type topicNames struct {
	last  string
	known map[string]string
}

func (t *topicNames) get(name []byte) string {
	if string(name) == t.last {
		return t.last
	}
	known, ok := t.known[string(name)]
	if !ok {
		known = string(name)
		if t.known == nil || len(t.known) >= maxTopicNames {
			t.known = map[string]string{}
		}
		t.known[known] = known
	}
	t.last = known
	return known
}

// Line returns the line on which the latest message began, in the formats that have lines.
func (r *Reader) Line() int { return int(r.lineAt) }

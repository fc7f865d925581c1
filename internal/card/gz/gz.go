// Package gz reads and writes the files whose names end in .gz.
package gz

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"kafka-adapter/internal/fault"
)

// A file may unpack to its allowance, and beyond that to MaxRatio times its own size.
const (
	MaxRatio = 100
	// Streamed is the allowance of a file that is read record by record, and Held that of one which is kept in memory.
	Streamed = 1 << 30
	Held     = 4 << 20
)

// Named reports whether a name ends in .gz.
func Named(name string) bool { return strings.EqualFold(filepath.Ext(name), ".gz") }

// Extension is filepath.Ext, but keeps .jsonl.gz together.
func Extension(name string) string {
	extension := filepath.Ext(name)
	if !Named(name) {
		return extension
	}
	return filepath.Ext(strings.TrimSuffix(name, extension)) + extension
}

// MagicSize is how many bytes CheckPacked looks at.
const MagicSize = len(magic)

const magic = "\x1f\x8b"

// CheckPacked refuses bytes that would go as they are into a file whose name ends in .gz, unless they begin as gzip does.
func CheckPacked(name string, start []byte) error {
	if len(start) == 0 || !Named(name) || bytes.HasPrefix(start, []byte(magic)) {
		return nil
	}
	return fault.New(fault.BadOutput, "%s has a name that ends in .gz, and these bytes, which are written as they are, are not gzip", name)
}

var writers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Copy writes all of from as one member. Members that follow one another make one gzip file.
func Copy(to io.Writer, from io.Reader) error {
	w := writers.Get().(*gzip.Writer)
	defer writers.Put(w)
	w.Reset(to)
	if _, err := io.Copy(w, from); err != nil {
		return err
	}
	return w.Close()
}

// Append appends data as one member.
func Append(dst, data []byte) []byte {
	buffer := bytes.NewBuffer(dst)
	_ = Copy(buffer, bytes.NewReader(data)) // memory does not fail
	return buffer.Bytes()
}

// NewReader unpacks a file. What is wrong with its bytes is fault.BadInput. A file without a byte is empty.
func NewReader(file io.Reader, allowance int64) io.Reader {
	return &reader{source: source{Reader: file}, allowance: allowance}
}

type reader struct {
	source    source
	packed    *bufio.Reader
	unpacker  *gzip.Reader
	allowance int64
	unpacked  int64
	err       error
}

// source counts packed bytes, and keeps its own failure apart from that of the data.
type source struct {
	io.Reader
	size    int64
	failure error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	s.size += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

func (r *reader) Read(p []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.read(p)
	}
	return n, r.err
}

func (r *reader) read(p []byte) (n int, err error) {
	if r.unpacker == nil {
		r.packed = bufio.NewReader(&r.source)
		r.unpacker, err = gzip.NewReader(r.packed)
		if err != nil && r.source.size > 0 && r.source.failure == nil {
			return 0, fault.Hint(fault.New(fault.BadInput, "its name ends in .gz, and it does not begin as gzip does"), "if it is not compressed, take .gz off its name")
		}
	}
	if err == nil {
		n, err = r.readMembers(p)
	}
	r.unpacked += int64(n)
	switch {
	case r.unpacked > r.allowance+MaxRatio*r.source.size:
		return 0, fault.Hint(fault.New(fault.BadInput, "it unpacks to more than the limit of %d times its size", MaxRatio), "if that is as it should be, unpack it first")
	case r.source.failure != nil:
		return n, r.source.failure
	case err == nil, errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, fault.Hint(fault.New(fault.BadInput, "the gzip data is cut off"), "get the whole file again")
	}
	return n, fault.Hint(fault.New(fault.BadInput, "the gzip data is damaged: %s", err.Error()), "get the file again")
}

// readMembers reads on from one member into the next. Like gzip itself, it passes over the zeros that fill a last block.
func (r *reader) readMembers(p []byte) (int, error) {
	for {
		r.unpacker.Multistream(false)
		n, err := r.unpacker.Read(p)
		if errors.Is(err, io.EOF) {
			err = r.nextMember()
		}
		if n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
	}
}

// nextMember returns io.EOF if there is none.
func (r *reader) nextMember() error {
	for {
		next, err := r.packed.Peek(1)
		if err != nil {
			return err
		}
		if next[0] != 0 {
			return r.unpacker.Reset(r.packed)
		}
		_, _ = r.packed.Discard(1) // it is in the buffer
	}
}

// Verify reads a whole file and rewinds it. The checksum comes last, so a reader that commits as it goes would find damage too late.
func Verify(file io.ReadSeeker, allowance int64) error {
	if _, err := io.Copy(io.Discard, NewReader(file, allowance)); err != nil {
		return err
	}
	_, err := file.Seek(0, io.SeekStart)
	return err
}

// Ends checks a whole file, and returns its content, of which only the beginning and the end can be read.
func Ends(file io.Reader) (*io.SectionReader, error) {
	e := new(ends)
	_, err := io.Copy(e, NewReader(file, 1<<62))
	return io.NewSectionReader(e, 0, e.size), err
}

const (
	headSize = 4 << 20
	tailSize = 64 << 10
)

type ends struct {
	head, tail []byte
	size       int64
}

func (e *ends) Write(p []byte) (int, error) {
	e.size += int64(len(p))
	e.head = append(e.head, p[:min(len(p), headSize-len(e.head))]...)
	e.tail = append(e.tail, p...)
	e.tail = e.tail[max(len(e.tail)-tailSize, 0):]
	return len(p), nil
}

func (e *ends) ReadAt(p []byte, at int64) (int, error) {
	tailStart := e.size - int64(len(e.tail))
	switch {
	case at+int64(len(p)) <= int64(len(e.head)):
		return copy(p, e.head[at:]), nil
	case at >= tailStart:
		return copy(p, e.tail[at-tailStart:]), nil
	}
	return 0, fmt.Errorf("it has no record within its first %d MiB", headSize>>20)
}

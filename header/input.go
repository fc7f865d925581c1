package header

import (
	"errors"
	"io"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/growth"
)

const (
	firstBufferSize = 4 << 10
	// maxEmptyReads is how often a source may return nothing, and no error,
	// before it counts as broken.
	maxEmptyReads = 100
)

// input is a window on a stream, in which messages are parsed in place.
type input struct {
	source io.Reader
	buf    []byte
	start  int // buf[start:end] has been read and not yet used
	end    int
	base   int64 // the place of buf[0] in the stream
	eager  bool  // the last read filled the buffer, so a larger one would pay
	err    error // why no more can be read; io.EOF at the end
}

func (in *input) reset(source io.Reader) {
	*in = input{source: source, buf: in.buf}
}

// window returns the unused bytes. They stay in place until the next fill.
func (in *input) window() []byte { return in.buf[in.start:in.end] }

func (in *input) skip(n int) { in.start += n }

func (in *input) offset() int64 { return in.base + int64(in.start) }

func (in *input) atEOF() bool { return errors.Is(in.err, io.EOF) }

// need reads until the window holds n bytes, and reports whether it does.
func (in *input) need(n int) bool {
	for in.end-in.start < n {
		if !in.fill(n) {
			return false
		}
	}
	return true
}

// fill reads once, and reports whether that brought anything. The caller has
// no use for a window larger than most.
func (in *input) fill(most int) bool {
	if in.err != nil {
		return false
	}
	in.makeRoom(most)
	for range maxEmptyReads {
		n, err := in.source.Read(in.buf[in.end:])
		in.end += n
		in.eager = in.end == len(in.buf)
		if in.err = err; err != nil && !in.atEOF() {
			in.err = fault.Default(fault.SourceDown, err)
		}
		if n > 0 || err != nil {
			return n > 0
		}
	}
	in.err = fault.Default(fault.SourceDown, io.ErrNoProgress)
	return false
}

// makeRoom moves the window to the front. The buffer grows only when the
// source has filled it, so a length that lies cannot make us allocate.
func (in *input) makeRoom(most int) {
	window, size := in.window(), len(in.buf)
	switch {
	case size == 0:
		in.buf = make([]byte, firstBufferSize)
	case in.eager && size < blockSize:
		in.buf = make([]byte, 4*size)
	case len(window) == size:
		// Leave a block to spare, lest each slightly larger message grow it again.
		in.buf = make([]byte, growth.Next(size, most+blockSize))
	case in.start == 0:
		return
	}
	in.base += int64(in.start)
	in.start, in.end = 0, copy(in.buf, window)
}

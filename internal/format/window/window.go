// Package window buffers a stream so that its messages can be parsed in place.
package window

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
)

const (
	firstSize = 4 << 10
	// blockSize is how far a window reads ahead of a source that keeps up.
	blockSize = 256 << 10
	// lastDoubling is the size from which a buffer grows all the way at once. The system
	// supplies its pages only as they are filled, whereas outgrown buffers would add up.
	lastDoubling = 8 << 20
	// maxEmptyReads is how often a source may return nothing, and no error, before it counts as broken.
	maxEmptyReads = 100
)

// A Window shows the part of a stream that has been read and not yet used. It
// grows to hold one message, and reads only when asked, so it can follow a pipe.
type Window struct {
	Source io.Reader
	Data   []byte // used up by cutting off its front; its bytes stay in place until the next Fill
	Err    error  // why no more can be read; io.EOF at the end

	buf   []byte
	read  int64
	eager bool // the last read filled the buffer, so a larger one would pay
}

// Reset starts on another stream, and keeps the buffer.
func (w *Window) Reset(source io.Reader) { *w = Window{Source: source, buf: w.buf} }

// Offset returns the place of Data in the stream.
func (w *Window) Offset() int64 { return w.read - int64(len(w.Data)) }

// Failure returns what ended the stream, unless it simply ran out.
func (w *Window) Failure() error {
	if errors.Is(w.Err, io.EOF) {
		return nil
	}
	return w.Err
}

// Need reads until Data holds n bytes, and reports whether it does.
func (w *Window) Need(n int) bool {
	for len(w.Data) < n {
		if !w.Fill(n) {
			return false
		}
	}
	return true
}

// Fill reads once, and reports whether that brought anything. The caller has
// no use for more than most bytes, and Data holds fewer.
func (w *Window) Fill(most int) bool {
	if w.Err != nil {
		return false
	}
	w.makeRoom(most)
	for range maxEmptyReads {
		n, err := w.Source.Read(w.buf[len(w.Data):])
		w.Data, w.Err = w.buf[:len(w.Data)+n], err
		w.read += int64(n)
		w.eager = len(w.Data) == len(w.buf)
		if n > 0 || err != nil {
			return n > 0
		}
	}
	w.Err = io.ErrNoProgress
	return false
}

// makeRoom moves Data to the front. The buffer grows only when the source has
// filled it, so a length that lies cannot make us allocate.
func (w *Window) makeRoom(most int) {
	most += blockSize // to spare, lest each slightly larger message grow it again
	switch size := len(w.buf); {
	case size == 0:
		w.buf = make([]byte, firstSize)
	case w.eager && size < blockSize:
		w.buf = make([]byte, 4*size)
	case len(w.Data) == size && size >= lastDoubling:
		w.buf = make([]byte, most)
	case len(w.Data) == size:
		w.buf = make([]byte, min(2*size, most))
	case cap(w.Data) == size:
		return
	}
	w.Data = w.buf[:copy(w.buf, w.Data)]
}

// Decode converts Data and all that follows to UTF-8. A nil encoding is UTF-8 already.
func (w *Window) Decode(from encoding.Encoding) {
	if from == nil {
		return
	}
	rest := w.Source
	if w.Err != nil {
		rest = ended{w.Err}
	}
	w.Reset(from.NewDecoder().Reader(io.MultiReader(bytes.NewReader(bytes.Clone(w.Data)), rest)))
}

// ended stands in for a source that has already returned its error.
type ended struct{ err error }

func (e ended) Read([]byte) (int, error) { return 0, e.err }

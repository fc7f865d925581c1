package program

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

const (
	// exitGrace is how long a worker has to exit once its standard input is closed.
	exitGrace = 2 * time.Second
	// smallRequest fits an empty pipe on every system, so writing it cannot block.
	smallRequest = 4096
	// keptBuffer is the most memory that an idle worker holds for each direction.
	keptBuffer = 1 << 20
	// firstNumber is not 0, for the sake of a program that expects no number and takes it for
	// a length. That one then answers at once, with a status that is no open request's number.
	firstNumber = 4
)

var errProtocol = errors.New("broke the protocol")

// worker is one persistent process. It serves one caller at a time.
type worker struct {
	*process
	replies        *bufio.Reader
	request, reply bytes.Buffer
	number         uint32 // of the next request
	spans          []span
	output         bytes.Reader
}

func (p *Program) newWorker() (*worker, error) {
	child, err := p.start(p.spec.Args, nil, true)
	if err != nil {
		return nil, err
	}
	return &worker{process: child, replies: bufio.NewReaderSize(child.stdout, 64<<10), number: firstNumber}, nil
}

// breakageError describes a retired worker whose reply could not be read.
func (p *Program) breakageError(w *worker, err error) error {
	if !errors.Is(err, errProtocol) {
		return p.exitError(w.process, " before it replied")
	}
	return fault.Hint(fault.New(fault.BadOutput, "%s %w", p.name(), err),
		"a reply is the request's number, a status and a length (4 bytes each, big-endian), and then the bytes; anything else belongs on standard error")
}

func (p *Program) replyError(status int, reply []byte) error {
	if p.succeeded(status) {
		return nil
	}
	return fault.New(p.kindOf(status), "%s replied with status %d%s", p.name(), status, quoted(reply))
}

func (w *worker) addRequest(burst Burst) error {
	start := w.request.Len()
	w.request.WriteString("size")
	if err := burst.Input(1, &w.request); err != nil {
		return err
	}
	size := w.request.Len() - start - 4
	if size > math.MaxInt32 {
		return fault.New(fault.BadInput, "the burst has %d bytes, over the limit of 2 GiB for a persistent program", size)
	}
	binary.BigEndian.PutUint32(w.request.Bytes()[start:], uint32(size)) //nolint:gosec // checked above
	return nil
}

// send writes the requests, in the background if that could block. A failed
// write needs no report of its own, since then no reply comes.
func (w *worker) send(sending *sync.WaitGroup) {
	if w.request.Len() <= smallRequest {
		_, _ = w.stdin.Write(w.request.Bytes())
	} else {
		sending.Go(func() { _, _ = w.stdin.Write(w.request.Bytes()) })
	}
}

// appendReply reads a status and a length, and adds the bytes that follow them to w.reply.
func (w *worker) appendReply() (status int, err error) {
	head, err := w.replies.Peek(8)
	if err != nil {
		return 0, err
	}
	status, size := int(int32(binary.BigEndian.Uint32(head))), int64(binary.BigEndian.Uint32(head[4:])) //nolint:gosec // the status is signed
	if size > header.MaxMessageSize {
		return 0, fmt.Errorf("%w: its reply starts with %q, which gives a length over the limit of 128 MiB", errProtocol, head)
	}
	_, _ = w.replies.Discard(len(head)) // they were peeked
	_, err = io.CopyN(&w.reply, w.replies, size)
	return status, err
}

// retire lets the worker see the end of its input and exit, and then ends
// whatever is left of its group.
func (w *worker) retire() {
	closeQuietly(w.stdin)
	grace := time.NewTimer(exitGrace)
	defer grace.Stop()
	select {
	case <-w.exited:
	case <-grace.C:
	}
	w.abort()
	w.release()
}

func (p *Program) takeIdle() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}

func (p *Program) putIdle(w *worker) {
	if w.request.Cap() > keptBuffer || w.reply.Cap() > keptBuffer {
		w.request, w.reply = bytes.Buffer{}, bytes.Buffer{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

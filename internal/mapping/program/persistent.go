package program

import (
	"bufio"
	"bytes"
	"context"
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
)

var errProtocol = errors.New("broke the protocol")

// worker is one persistent process. It serves one caller at a time.
type worker struct {
	*process
	replies        *bufio.Reader
	request, reply bytes.Buffer

	// For a pipeline.
	number uint32 // of the next request
	spans  []span
	output bytes.Reader
}

// serve gives the burst to an idle worker, or to a new one.
func (p *Program) serve(ctx context.Context, burst Burst) error {
	if w := p.takeIdle(); w != nil && p.spokeOutOfTurn(w) {
		w.abort()
		w.release()
	} else if w != nil {
		// A worker may have died of old age or of an earlier burst. Only the
		// death of a new one says anything about this burst.
		if died, err := p.ask(ctx, w, burst); !died {
			return err
		}
	}
	w, err := p.newWorker()
	if err == nil {
		_, err = p.ask(ctx, w, burst)
	}
	return err
}

func (p *Program) newWorker() (*worker, error) {
	child, err := p.start(p.spec.Args, nil, true)
	if err != nil {
		return nil, err
	}
	return &worker{process: child, replies: bufio.NewReaderSize(child.stdout, 64<<10)}, nil
}

// spokeOutOfTurn reports, and warns, if an idle worker has written since its
// last reply. Where replies carry no number, that would be taken for the next
// reply, and every later result would go to the message after its own.
func (p *Program) spokeOutOfTurn(w *worker) bool {
	if p.spec.Pipeline > 0 || !hasUnread(w.stdout) {
		return false
	}
	p.warn(p.name() + " wrote to standard output while no request was open, so that process is replaced; " +
		"check its latest results, which may belong to other messages, and make it send exactly one reply to each request")
	return true
}

// ask runs one burst, and then returns the worker to the pool or ends it.
func (p *Program) ask(ctx context.Context, w *worker, burst Burst) (died bool, err error) {
	w.stderr.forget()
	w.request.Reset()
	if err := w.addRequest(burst); err != nil {
		p.putIdle(w)
		return false, err
	}
	aborted := w.abortOn(ctx)
	status, err := w.exchange()
	if aborted() {
		w.release()
		return false, p.abortError(ctx, w.process)
	}
	if err != nil {
		w.retire()
		return !errors.Is(err, errProtocol), p.breakageError(w, err)
	}
	defer p.putIdle(w)
	if err := p.replyError(status, w.reply.Bytes()); err != nil {
		return false, err
	}
	return false, burst.Output(1, &w.reply)
}

// breakageError describes a retired worker whose reply could not be read.
func (p *Program) breakageError(w *worker, err error) error {
	if !errors.Is(err, errProtocol) {
		return p.exitError(w.process, " before it replied")
	}
	number := ""
	if p.spec.Pipeline > 0 {
		number = "the request's 4-byte number, "
	}
	return fault.Hint(fault.New(fault.BadOutput, "%s %w", p.name(), err),
		"a reply is %sa 4-byte status, a 4-byte length (both big-endian) and the bytes; anything else belongs on standard error", number)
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

// exchange sends the request and reads the reply.
func (w *worker) exchange() (status int, err error) {
	var sending sync.WaitGroup
	defer sending.Wait()
	w.send(&sending)
	w.reply.Reset()
	// Bytes left over would be taken for the reply to the next burst.
	if status, err = w.appendReply(); err == nil && w.replies.Buffered() > 0 {
		err = fmt.Errorf("%w: it wrote more than the %d bytes that its reply announced", errProtocol, w.reply.Len())
	}
	if err != nil {
		closeQuietly(w.stdin)
	}
	return status, err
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

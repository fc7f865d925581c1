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

// worker is one persistent process. It serves one burst at a time.
type worker struct {
	*process
	replies        *bufio.Reader
	request, reply bytes.Buffer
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
	child, err := p.start(p.spec.Args, nil, true)
	if err != nil {
		return err
	}
	_, err = p.ask(ctx, &worker{process: child, replies: bufio.NewReaderSize(child.stdout, 64<<10)}, burst)
	return err
}

// spokeOutOfTurn reports, and warns, if an idle worker has written since its
// last reply. Replies carry no number, so that would be taken for the next
// reply, and every later result would go to the message after its own.
func (p *Program) spokeOutOfTurn(w *worker) bool {
	if !hasUnread(w.stdout) {
		return false
	}
	if p.spec.Warn != nil {
		p.spec.Warn(p.name() + " wrote to standard output while no request was open, so that process is replaced; " +
			"check its latest results, which may belong to other messages, and make it send exactly one reply to each request")
	}
	return true
}

// ask runs one burst, and then returns the worker to the pool or ends it.
func (p *Program) ask(ctx context.Context, w *worker, burst Burst) (died bool, err error) {
	if err := w.prepare(burst); err != nil {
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
		if errors.Is(err, errProtocol) {
			return false, fault.Hint(fault.New(fault.BadOutput, "%s %w", p.name(), err),
				"a reply is a 4-byte status, a 4-byte length (both big-endian) and the bytes; anything else belongs on standard error")
		}
		return true, p.exitError(w.process, " before it replied")
	}
	defer p.putIdle(w)
	if !p.succeeded(status) {
		return false, fault.New(p.kindOf(status), "%s replied with status %d%s", p.name(), status, quoted(w.reply.Bytes()))
	}
	return false, burst.Output(1, &w.reply)
}

func (w *worker) prepare(burst Burst) error {
	w.stderr.forget()
	w.request.Reset()
	w.request.WriteString("size")
	if err := burst.Input(1, &w.request); err != nil {
		return err
	}
	size := w.request.Len() - 4
	if size > math.MaxInt32 {
		return fault.New(fault.BadInput, "the burst has %d bytes, over the limit of 2 GiB for a persistent program", size)
	}
	binary.BigEndian.PutUint32(w.request.Bytes(), uint32(size)) //nolint:gosec // checked above
	return nil
}

// exchange sends the request and reads the reply. A failed write needs no
// report of its own, since then no reply comes.
func (w *worker) exchange() (status int, err error) {
	if w.request.Len() <= smallRequest {
		_, _ = w.stdin.Write(w.request.Bytes())
		return w.readReply()
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() { _, _ = w.stdin.Write(w.request.Bytes()) })
	if status, err = w.readReply(); err != nil {
		closeQuietly(w.stdin)
	}
	return status, err
}

func (w *worker) readReply() (status int, err error) {
	var head [8]byte
	if _, err := io.ReadFull(w.replies, head[:]); err != nil {
		return 0, err
	}
	size := int64(binary.BigEndian.Uint32(head[4:]))
	if size > header.MaxMessageSize {
		return 0, fmt.Errorf("%w: its reply starts with %q, which gives a length over the limit of 128 MiB", errProtocol, head[:])
	}
	w.reply.Reset()
	if _, err := io.CopyN(&w.reply, w.replies, size); err != nil {
		return 0, err
	}
	// Bytes left over would be taken for the reply to the next burst.
	if w.replies.Buffered() > 0 {
		return 0, fmt.Errorf("%w: it wrote more than the %d bytes that its reply announced", errProtocol, size)
	}
	return int(int32(binary.BigEndian.Uint32(head[:]))), nil //nolint:gosec // the status is signed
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

package program

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

// MaxPipeline is the most requests that a process may be sent at once.
const MaxPipeline = 1024

// NumberingHint says what to change in a persistent program that was written for requests without numbers.
const NumberingHint = "have the program read a 4-byte number before each request's length, and write it before its reply's status"

// span is where a reply lies in its worker's buffer while earlier ones are awaited.
type span struct {
	arrived            bool
	status, start, end int
}

// RunAll has a persistent program process bursts, which it is sent without waiting for its replies.
// It returns how many succeeded before the first that failed, and that one's error. No later burst is given an output.
func (p *Program) RunAll(ctx context.Context, bursts []Burst) (done int, err error) {
	for size, fresh := p.spec.Pipeline, false; done < len(bursts) && err == nil; {
		var w *worker
		if !fresh {
			w = p.takeIdle()
		}
		if fresh = w == nil; fresh {
			if w, err = p.newWorker(); err != nil {
				break
			}
		}
		var answered int
		var broken bool
		group := bursts[done:min(done+size, len(bursts))]
		answered, broken, err = p.askAll(ctx, w, group)
		done += answered
		// A process that breaks blames a burst only if it has been sent no other. So the rest go one by one.
		if broken && (!fresh || len(group) > 1) {
			p.warn(fmt.Sprintf("%v; its open requests are sent again, one at a time", err))
			size, fresh, err = 1, true, nil
		} else {
			fresh = false
		}
	}
	return done, err
}

// askAll runs bursts on a worker, and then returns it to the pool or ends it.
// If the worker has broken, err says how, and is about no burst in particular.
func (p *Program) askAll(ctx context.Context, w *worker, bursts []Burst) (done int, broken bool, err error) {
	first := w.number
	w.stderr.forget()
	w.request.Reset()
	for i, burst := range bursts {
		before := w.request.Len()
		w.request.Write(binary.BigEndian.AppendUint32(w.request.AvailableBuffer(), w.number))
		if err = w.addRequest(burst); err != nil { // which stands unless an earlier burst fails
			w.request.Truncate(before)
			bursts = bursts[:i]
			break
		}
		w.number = (w.number + 1) & math.MaxInt32
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := time.AfterFunc(p.timeout(), func() { cancel(errTimeout) })
	defer patience.Stop()
	aborted := w.abortOn(ctx)
	var sending sync.WaitGroup
	w.send(&sending)
	var failure error
	breakage := w.readReplies(first, len(bursts), func(status int, reply []byte) {
		patience.Reset(p.timeout())
		if failure != nil {
			return
		}
		if failure = p.replyError(status, reply); failure == nil {
			w.output.Reset(reply)
			failure = bursts[done].Output(1, &w.output)
		}
		if failure == nil {
			done++
		}
	})
	if breakage != nil {
		closeQuietly(w.stdin)
	}
	sending.Wait()

	switch {
	case aborted():
		w.release()
		breakage, broken = p.abortError(ctx, w.process), errors.Is(context.Cause(ctx), errTimeout)
	case breakage != nil:
		w.retire()
		breakage, broken = p.breakageError(w, breakage), true
	default:
		p.putIdle(w)
	}
	switch {
	case failure != nil:
		return done, false, failure
	case done < len(bursts):
		return done, broken, breakage
	}
	return done, false, err
}

func (p *Program) timeout() time.Duration {
	if p.spec.Timeout == 0 {
		return math.MaxInt64
	}
	return p.spec.Timeout
}

// readReplies reads the replies to count requests, numbered from first. They
// may come in any order, and are given to deliver in that of the requests.
func (w *worker) readReplies(first uint32, count int, deliver func(status int, reply []byte)) error {
	w.spans = append(w.spans[:0], make([]span, count)...)
	w.reply.Reset()
	for next, read := 0, 0; read < count; read++ {
		head, err := w.replies.Peek(4)
		if err != nil {
			return err
		}
		number := binary.BigEndian.Uint32(head)
		i := int((number - first) & math.MaxInt32)
		if number > math.MaxInt32 || i >= count || w.spans[i].arrived {
			return fmt.Errorf("%w: its reply starts with %q, which is not the number of an open request", errProtocol, head)
		}
		_, _ = w.replies.Discard(len(head)) // they were peeked
		start := w.reply.Len()
		status, err := w.appendReply()
		if err != nil {
			return err
		}
		if w.ranOver(first, count, read+1 < count) {
			return fmt.Errorf("%w: it wrote more than the %d bytes that its reply announced", errProtocol, w.reply.Len()-start)
		}
		w.spans[i] = span{arrived: true, status: status, start: start, end: w.reply.Len()}
		for ; next < count && w.spans[next].arrived; next++ {
			deliver(w.spans[next].status, w.reply.Bytes()[w.spans[next].start:w.spans[next].end])
		}
		if next > read {
			w.reply.Reset()
		}
	}
	return nil
}

// ranOver reports whether a reply came with further bytes that do not start another. Its length was
// then too small, as when a program counts characters, and its output would be cut short.
func (w *worker) ranOver(first uint32, count int, moreDue bool) bool {
	buffered := w.replies.Buffered()
	if buffered == 0 {
		return false
	}
	if buffered < 4 && !moreDue {
		return true
	}
	head, err := w.replies.Peek(4)
	return err != nil || int((binary.BigEndian.Uint32(head)-first)&math.MaxInt32) >= count
}

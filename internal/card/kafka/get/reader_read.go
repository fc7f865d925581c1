package get

import (
	"context"
	"io"
	"math"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/client/fetch"
)

// peek decodes the current chunk's next message, unless one is waiting already.
func (r *Reader) peek() bool {
	switch {
	case r.peeked || r.chunk == nil:
	case r.ahead != nil:
		r.peeked = r.ahead.next(r.chunk, &r.one[0])
	default:
		r.peeked = r.chunk.Next(&r.one[0])
	}
	return r.peeked && r.one[0].Offset < r.end && r.one[0].Timestamp <= r.latest
}

// await returns when peek would succeed, or with io.EOF when the GET is over.
func (r *Reader) await(ctx context.Context) error {
	for stalled := time.Now(); ; {
		if r.due.Load() || !r.reading {
			if err := r.attend(ctx); err != nil {
				return err
			}
			if !r.reading { // a hook rolled back
				continue
			}
		}
		if ready, err := r.advance(ctx); ready || err != nil {
			return err
		}
		if !r.idled && r.options.Idle != nil {
			r.idled = true
			if err := r.callHook(r.options.Idle); err != nil {
				return err
			}
			stalled = time.Now()
			continue
		}
		if r.mustYield() {
			r.pool.Log.Warn("the group is rebalancing, so reading ends early to let this work commit", "group", r.settings.Group)
			return io.EOF
		}
		if err := r.wait(ctx, &stalled); err != nil {
			return err
		}
	}
}

// advance goes through the chunks that are ready until one has a message.
func (r *Reader) advance(ctx context.Context) (ready bool, err error) {
	for !r.peek() {
		if err := r.closeChunk(); err != nil {
			return false, r.breakOff(err)
		}
		if r.settings.Listen == 0 && len(r.unread) == 0 || r.allStopped() {
			return false, io.EOF
		}
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		chunk, err := r.claim.Fetcher.Take()
		if err != nil {
			return false, r.breakOff(err)
		}
		if chunk == nil {
			return false, nil
		}
		r.openChunk(chunk)
	}
	return true, nil
}

// breakOff stops a fetcher that has failed. A later Next starts another where this one was.
func (r *Reader) breakOff(err error) error {
	r.stopReading()
	return conn.Traced(r.feed.Cluster().Trace(), err)
}

func (r *Reader) openChunk(chunk *fetch.Chunk) {
	r.chunk, r.end, r.idled = chunk, math.MaxInt64, false
	p := chunk.Partition
	if r.settings.Listen != 0 {
		return
	}
	if chunk.Size() == 0 && chunk.Position().Offset < r.reached[p].Offset {
		r.ends = nil // the log was cut, and may never reach the end that we saw
		r.nudge()
	}
	r.end = r.ends[p].Offset
}

// closeChunk lets go of a chunk that has no more for this GET.
func (r *Reader) closeChunk() error {
	if r.chunk == nil {
		return nil
	}
	p, err, cut := r.chunk.Partition, r.chunk.Err(), r.peeked
	if r.ahead.isAhead() {
		err = nil // it lies past the end of this GET
	}
	late := r.peeked && r.one[0].Timestamp > r.latest
	r.dropChunk()
	if late {
		r.stopPartition(p)
	} else if r.settings.Listen == 0 && r.reached[p].Offset >= r.end {
		delete(r.unread, p)
		r.claim.Fetcher.Pause(p)
		if cut {
			r.claim.Fetcher.Seek(p, r.reached[p]) // the next GET reads the rest
		}
	}
	return err
}

func (r *Reader) dropChunk() {
	if r.chunk != nil {
		r.notePosition()
		r.ahead.forget()
		r.chunk.Release()
		r.chunk, r.peeked = nil, false
	}
}

// notePosition brings reached up to date with the current chunk.
func (r *Reader) notePosition() {
	if r.chunk == nil {
		return
	}
	position := r.chunk.Position()
	if r.ahead.isAhead() {
		position = r.ahead.current.after
	}
	if r.peeked {
		position.Offset = r.one[0].Offset
	}
	r.reached[r.chunk.Partition] = position
}

// wait blocks until something may have changed. Only time spent with every
// partition read to its end counts against -LSN.
func (r *Reader) wait(ctx context.Context, stalled *time.Time) error {
	fetcher, patience := r.claim.Fetcher, r.settings.Connection.APITimeout
	behind := r.settings.Listen == 0 || fetcher.Behind()
	limit := time.Hour
	switch {
	case behind:
		if limit = patience - time.Since(*stalled); limit <= 0 {
			return r.breakOff(conn.Starved(r.feed.Cluster(), patience, fetcher.Trouble()))
		}
	case r.settings.Listen != commands.Forever:
		if limit = r.allowance; limit <= 0 {
			return r.endUnlessBehind(ctx)
		}
	}
	if !behind && r.options.waiting != nil {
		r.options.waiting()
		r.options.waiting = nil
	}
	started, timer := time.Now(), time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-fetcher.Changed():
	case <-r.wake:
	case <-timer.C:
	case <-ctx.Done():
		return ctx.Err()
	}
	if !behind {
		*stalled = time.Now()
		r.allowance = max(r.allowance-stalled.Sub(started), 0)
	}
	return nil
}

// endUnlessBehind returns io.EOF for a GET whose -LSN is used up. It returns nil if the GET reads from a follower
// replica that lags behind the leader, since more messages are then to come.
func (r *Reader) endUnlessBehind(ctx context.Context) error {
	behind, err := r.claim.Fetcher.BehindLeaders(ctx)
	if err == nil && !behind {
		return io.EOF
	}
	return err
}

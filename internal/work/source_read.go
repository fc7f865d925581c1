package work

import (
	"context"
	"io"
	"math"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/fetch"
)

// peek decodes the current chunk's next message, unless one is waiting already.
func (s *Source) peek() bool {
	if !s.peeked && s.chunk != nil {
		s.peeked = s.chunk.Next(&s.one[0])
	}
	return s.peeked && s.one[0].Offset < s.end
}

// await returns when peek would succeed, or with io.EOF when the GET is over.
func (s *Source) await(ctx context.Context) error {
	for stalled := time.Now(); ; {
		if s.due.Load() || !s.reading {
			if err := s.attend(ctx); err != nil {
				return err
			}
			if !s.reading { // a hook rolled back
				continue
			}
		}
		if ready, err := s.advance(ctx); ready || err != nil {
			return err
		}
		if !s.idled && s.options.Idle != nil {
			s.idled = true
			if err := s.callHook(s.options.Idle); err != nil {
				return err
			}
			stalled = time.Now()
			continue
		}
		if s.mustYield() {
			s.feed.pool.log.Warn("the group is rebalancing, so reading ends early to let this work commit", "group", s.settings.Group)
			return io.EOF
		}
		if err := s.wait(ctx, &stalled); err != nil {
			return err
		}
	}
}

// advance goes through the chunks that are ready until one has a message.
func (s *Source) advance(ctx context.Context) (ready bool, err error) {
	for !s.peek() {
		if err := s.closeChunk(); err != nil {
			return false, s.breakOff(err)
		}
		if s.settings.Listen == 0 && len(s.unread) == 0 {
			return false, io.EOF
		}
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		chunk, err := s.claim.Fetcher.Take()
		if err != nil {
			return false, s.breakOff(err)
		}
		if chunk == nil {
			return false, nil
		}
		s.openChunk(chunk)
	}
	return true, nil
}

// breakOff stops a fetcher that has failed. A later Next starts another where this one was.
func (s *Source) breakOff(err error) error {
	s.stopReading()
	return traced(s.feed.cluster.Trace(), err)
}

func (s *Source) openChunk(chunk *fetch.Chunk) {
	s.chunk, s.end, s.idled = chunk, math.MaxInt64, false
	p := chunk.Partition
	if s.settings.Listen != 0 {
		return
	}
	if chunk.Size() == 0 && chunk.Position().Offset < s.reached[p].Offset {
		s.ends = nil // the log was cut, and may never reach the end that we saw
		s.nudge()
	}
	s.end = s.ends[p].Offset
}

// closeChunk lets go of a chunk that has no more for this GET.
func (s *Source) closeChunk() error {
	if s.chunk == nil {
		return nil
	}
	p, err, cut := s.chunk.Partition, s.chunk.Err(), s.peeked
	s.dropChunk()
	if s.settings.Listen == 0 && s.reached[p].Offset >= s.end {
		delete(s.unread, p)
		s.claim.Fetcher.Pause(p)
		if cut {
			s.claim.Fetcher.Seek(p, s.reached[p]) // the next GET reads the rest
		}
	}
	return err
}

func (s *Source) dropChunk() {
	if s.chunk != nil {
		s.notePosition()
		s.chunk.Release()
		s.chunk, s.peeked = nil, false
	}
}

// notePosition brings reached up to date with the current chunk.
func (s *Source) notePosition() {
	if s.chunk == nil {
		return
	}
	position := s.chunk.Position()
	if s.peeked {
		position.Offset = s.one[0].Offset
	}
	s.reached[s.chunk.Partition] = position
}

// wait blocks until something may have changed. Only time spent with every
// partition read to its end counts against -LSN.
func (s *Source) wait(ctx context.Context, stalled *time.Time) error {
	fetcher, patience := s.claim.Fetcher, s.settings.Connection.APITimeout
	behind := s.settings.Listen == 0 || fetcher.Behind()
	limit := time.Hour
	switch {
	case behind:
		if limit = patience - time.Since(*stalled); limit <= 0 {
			return s.breakOff(starved(s.feed.cluster, patience, fetcher.Trouble()))
		}
	case s.settings.Listen != commands.Forever:
		if limit = s.allowance; limit <= 0 {
			return s.endUnlessBehind(ctx)
		}
	}
	if !behind && s.options.waiting != nil {
		s.options.waiting()
		s.options.waiting = nil
	}
	started, timer := time.Now(), time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-fetcher.Changed():
	case <-s.wake:
	case <-timer.C:
	case <-ctx.Done():
		return ctx.Err()
	}
	if !behind {
		*stalled = time.Now()
		s.allowance = max(s.allowance-stalled.Sub(started), 0)
	}
	return nil
}

// endUnlessBehind ends a GET whose -LSN is used up, unless a follower has kept messages from it.
func (s *Source) endUnlessBehind(ctx context.Context) error {
	behind, err := s.claim.Fetcher.BehindLeaders(ctx)
	if err == nil && !behind {
		return io.EOF
	}
	return err
}

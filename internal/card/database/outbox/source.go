package outbox

import (
	"cmp"
	"context"
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// countInterval is how often the waiting rows are counted while a watch is behind.
const countInterval = 5 * time.Second

// source is the work.Source of a Relay.
type source struct {
	*Relay
	outages card.Outages
	start   int64
	counted time.Time

	mu     sync.Mutex
	next   int64 // the offset that is delivered next
	paused bool
	end    int64 // after the rows that were last counted
}

// Source returns what gives a watch the rows.
func (r *Relay) Source() work.Source {
	return &source{Relay: r, start: r.sent.Load(), next: r.sent.Load(), counted: time.Now()}
}

func (s *source) Starts() work.Offsets { return s.at(s.start) }

func (s *source) Read(ctx context.Context, to work.Receiver) error {
	more := true
	for ctx.Err() == nil {
		if c := s.take(); c != nil {
			to.Deliver(ctx, s.partition(), c)
			continue
		}
		var err error
		switch {
		case s.sent.Load() < s.Window.End() && s.poller.backlog && !s.poller.asked:
			s.readAhead(ctx)
			continue
		case s.sent.Load() < s.Window.End():
			s.committed.Wait(ctx, countInterval)
			err = s.countIfDue(ctx)
		case more || wait.Sleep(ctx, s.Table.Poll):
			more, err = s.Poll(ctx)
			if err == nil && !more {
				s.setEnd(0) // the window has all that there is
			}
		}
		if err := s.outages.Endure(ctx, err); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) take() *chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := s.Window.End()
	if s.paused || s.next == end {
		return nil
	}
	c := &chunk{window: s.Window, next: s.next, end: end, backlog: s.poller.backlog}
	s.next = end
	return c
}

// countIfDue lets the lag show a backlog that is longer than the window.
func (s *source) countIfDue(ctx context.Context) error {
	if time.Since(s.counted) < countInterval {
		return s.outages.Outage()
	}
	s.counted = time.Now()
	s.settling.Lock()
	defer s.settling.Unlock()
	waiting, err := s.Table.count(ctx)
	if err == nil && s.settled {
		s.setEnd(s.last.Sent + waiting)
	}
	return s.failure(err)
}

func (s *source) setEnd(end int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end = end
}

func (s *source) Done(offsets work.Offsets) work.Input {
	return s.Relay.Done(offsets[s.partition()].Offset)
}

func (s *source) Pause(_ work.Partition, from work.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next, s.paused = from.Offset, true
}

func (s *source) Resume(work.Partition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = false
	s.committed.Raise()
}

func (s *source) Ends() map[work.Partition]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return map[work.Partition]int64{s.partition(): max(s.end, s.Window.End())}
}

func (s *source) Outage() error { return cmp.Or(s.outages.Outage(), s.failure(s.Table.db.Stalled())) }

// chunk is the work.Chunk of some rows of a Window.
type chunk struct {
	window    *Window
	next, end int64
	backlog   bool
}

func (c *chunk) Next(m *header.Message) bool {
	if c.next == c.end || !c.window.Message(c.next, m) {
		return false
	}
	c.next++
	return true
}

func (c *chunk) Position() work.Position { return work.Position{Offset: c.next} }

// Awaited implements work.Awaited.
func (c *chunk) Awaited() bool { return c.backlog }

func (*chunk) Err() error { return nil }

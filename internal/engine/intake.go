package engine

import (
	"context"
	"slices"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/work"
)

const (
	// pieceSize is how much is copied before workers get to see it.
	pieceSize = 32 << 10
	// patience is how long one chunk may keep the other partitions waiting.
	// A quick map frees room within it, and so never has anything fetched twice.
	patience = 300 * time.Millisecond
	// tendInterval is how often full partitions are looked after.
	tendInterval = time.Second
)

// read takes in chunks until ctx ends or the fetcher fails for good.
func (s *Session) read(ctx context.Context) error {
	var scratch header.Message
	wait := patience
	for {
		chunk, err := s.claim.Fetcher.Poll(ctx)
		if err != nil {
			return err
		}
		whole := s.takeIn(ctx, chunk, &scratch, wait)
		err = chunk.Err()
		chunk.Release()
		if err != nil {
			return err
		}
		// Many slow partitions in a row must not each be waited for.
		if wait = 0; whole {
			wait = patience
		}
	}
}

// takeIn turns a chunk into events, and reports whether there was room for all.
func (s *Session) takeIn(ctx context.Context, chunk *fetch.Chunk, m *header.Message, wait time.Duration) bool {
	p := s.byName[chunk.Partition]
	memory := slab{size: min(chunk.Size(), slabSize)}
	deadline := s.clock() + wait
	for more := chunk.Next(m); more; {
		if !s.awaitRoom(ctx, p, deadline) {
			s.giveBack(p, m)
			return false
		}
		var first, last *event
		link := &first
		for size := int64(0); more && size < min(pieceSize, s.inputs.share); more = chunk.Next(m) {
			last = memory.newEvent(m)
			last.end = chunk.Position()
			size += last.size
			*link, link = last, &last.next
		}
		s.publish(p, first, last, more)
	}
	if chunk.Err() == nil {
		s.passMarkers(p, chunk.Position())
	}
	return true
}

func (s *Session) awaitRoom(ctx context.Context, p *partition, deadline time.Duration) bool {
	for {
		s.mu.Lock()
		allowed := s.inputs.allows(p.inputs)
		s.mu.Unlock()
		if allowed {
			return true
		}
		select {
		case <-s.room:
		case <-time.After(deadline - s.clock()):
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// publish appends events to their partition and their lanes.
func (s *Session) publish(p *partition, first, last *event, more bool) {
	now := s.clock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.tail == nil {
		p.head = first
	} else {
		p.tail.next = first
	}
	p.tail, p.read, p.stamp, p.more = last, last.end, last.message[0].Timestamp, more
	var l *lane
	for e := first; e != nil; e = e.next {
		e.arrived = now
		p.inputs += e.size
		s.inputs.used += e.size
		if l == nil || s.Order == ByKey {
			l = s.laneOf(p, e)
			l.append(e)
			s.wake(l)
		} else {
			l.append(e)
		}
	}
}

// passMarkers notes the end of a chunk, which may lie past transaction markers
// and aborted records. Committing it is what lets the lag reach 0.
func (s *Session) passMarkers(p *partition, end work.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active = time.Now()
	if p.more {
		p.more = false
		s.openGates()
	}
	if end.Offset != p.read.Offset {
		p.read = end
		s.markDirty(p)
	}
}

// giveBack stops fetching a partition that has no room, and has the fetcher
// drop everything from the message m on, so that the others can use the memory.
func (s *Session) giveBack(p *partition, m *header.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claim.Fetcher.Pause(p.name)
	s.claim.Fetcher.Seek(p.name, p.read)
	p.more, p.stamp, p.wanted = true, m.Timestamp, weigh(m)
	if !p.full {
		p.full = true
		s.full = append(s.full, p)
	}
	if l := p.lanes[0]; l != nil && s.Input.Layout.Logical {
		s.wake(l)
	}
}

// resumeFull fetches again for partitions that have used up half of what they
// may hold. Each counts as served, so that one free megabyte does not set a
// thousand of them fetching.
func (s *Session) resumeFull() {
	planned := s.inputs
	s.full = slices.DeleteFunc(s.full, func(p *partition) bool {
		if !planned.allows(2 * p.inputs) {
			return false
		}
		planned.used += max(p.wanted, planned.share/2)
		p.full = false
		s.claim.Fetcher.Resume(p.name)
		return true
	})
}

// tendFull keeps the ends of full partitions current. No fetch reports them,
// and a blocked partition is just the one whose lag an operator watches.
func (s *Session) tendFull(ctx context.Context) {
	ticker := time.NewTicker(tendInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var ends work.Offsets
		var err error
		if names := s.stillFull(); len(names) > 0 {
			asking, cancel := context.WithTimeout(ctx, 10*tendInterval)
			ends, err = s.Ends(asking, names)
			cancel()
		}
		if ctx.Err() != nil {
			return
		}
		s.mu.Lock()
		s.endsErr = err
		for name, end := range ends {
			s.byName[name].end = end.Offset
		}
		s.mu.Unlock()
	}
}

func (s *Session) stillFull() []work.Partition {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resumeFull()
	names := make([]work.Partition, len(s.full))
	for i, p := range s.full {
		names[i] = p.name
	}
	return names
}

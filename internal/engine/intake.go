package engine

import (
	"context"
	"slices"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

const (
	// pieceSize is how much is copied before workers get to see it.
	pieceSize = 32 << 10
	// patience is how long one chunk may keep the other partitions waiting.
	// A quick map frees room within it, and so never has anything fetched twice.
	patience = 300 * time.Millisecond
)

// Deliver implements work.Receiver.
func (en *Engine) Deliver(ctx context.Context, name work.Partition, chunk work.Chunk) {
	deadline := en.clock()
	if !en.impatient { // many slow partitions in a row must not each be waited for
		deadline += patience
	}
	m := &en.scratch
	for more := chunk.Next(m); more; {
		p, room := en.awaitRoom(ctx, name, deadline)
		en.impatient = room == 0
		if room == 0 {
			en.giveBack(name, m)
			return
		}
		var first, last *event
		link := &first
		for size := int64(0); more && size < room; more = chunk.Next(m) {
			last = en.spares.newEvent(m)
			last.end = chunk.Position()
			size += last.size
			*link, link = last, &last.next
		}
		if awaited, ok := chunk.(work.Awaited); ok && !more {
			last.awaited = awaited.Awaited()
		}
		en.enqueue(p, first, last, more)
	}
	if chunk.Err() == nil {
		en.passMarkers(name, chunk.Position())
	}
}

// awaitRoom returns how many bytes the partition may take in now, which is 0 past the deadline.
func (en *Engine) awaitRoom(ctx context.Context, name work.Partition, deadline time.Duration) (*partition, int64) {
	for {
		en.mu.Lock()
		p := en.reading(name)
		allowed, room := p != nil && en.inputs.allows(p.inputs, p.committing), min(pieceSize, en.inputs.share)
		en.mu.Unlock()
		if allowed {
			return p, room
		}
		if p == nil || en.clock() >= deadline || !en.room.Wait(ctx, deadline-en.clock()) {
			return nil, 0
		}
	}
}

// reading returns the named partition, or nil if it takes no more messages.
func (en *Engine) reading(name work.Partition) *partition {
	if p := en.partitions[name]; p != nil && !p.revoked {
		return p
	}
	return nil
}

// enqueue appends events to their partition and their lanes.
func (en *Engine) enqueue(p *partition, first, last *event, more bool) {
	now := en.clock()
	en.mu.Lock()
	defer en.mu.Unlock()
	if p.revoked {
		return
	}
	if p.tail == nil {
		p.head = first
	} else {
		p.tail.next = first
	}
	p.tail, p.read, p.stamp, p.more = last, last.end, last.message[0].Timestamp, more
	var l *lane
	for e := first; e != nil; e = e.next {
		e.arrived = now
		en.chargeInputs(p, e.size)
		if l == nil || en.Order == ByKey {
			l = en.laneOf(p, e)
			l.append(e)
			en.wake(l)
		} else {
			l.append(e)
		}
	}
}

// passMarkers notes the end of a chunk, which may lie past transaction markers
// and aborted records. Committing it is what lets the lag reach 0.
func (en *Engine) passMarkers(name work.Partition, end work.Position) {
	en.mu.Lock()
	defer en.mu.Unlock()
	p := en.reading(name)
	if p == nil {
		return
	}
	en.active = time.Now()
	if p.more {
		p.more = false
		en.openGates()
	}
	if end.Offset != p.read.Offset {
		p.read = end
		en.markDirty(p)
	}
}

// giveBack pauses a partition that has no room. When it is resumed, the source delivers it again from the message m.
func (en *Engine) giveBack(name work.Partition, m *header.Message) {
	en.mu.Lock()
	defer en.mu.Unlock()
	p := en.reading(name)
	if p == nil {
		en.source.Pause(name, work.Position{Offset: m.Offset, Epoch: logpos.NoEpoch})
		return
	}
	en.source.Pause(name, p.read)
	p.more, p.stamp, p.wanted = true, m.Timestamp, weigh(m)
	if len(en.full) == 0 {
		time.AfterFunc(resumeInterval, en.due.Raise)
	}
	if !p.full {
		p.full = true
		en.full = append(en.full, p)
	}
	if l := p.lanes[0]; l != nil && en.Batching != nil {
		en.wake(l)
	}
}

// resumeFull resumes the paused partitions that now hold at most half of what they may. It reserves memory for each one
// that it resumes, so that one free megabyte does not set a thousand partitions fetching.
func (en *Engine) resumeFull() {
	planned := en.inputs
	en.full = slices.DeleteFunc(en.full, func(p *partition) bool {
		if p.revoked || !planned.allows(2*p.inputs, 0) {
			return false
		}
		planned.used += max(p.wanted, planned.share/2)
		p.full = false
		en.source.Resume(p.name)
		return true
	})
}

package engine

import (
	"sync"

	"kafka-adapter/header"
	"kafka-adapter/internal/work"
)

// Committed events are used again with their buffers, so that a busy engine makes no garbage.
const (
	// chainLength is the most events that are put by, or taken, at once.
	chainLength = 256
	// An event with a larger message or output than this is dropped, which frees its buffers.
	keptMessage = 2 << 10
	keptOutput  = 2 << 10
)

// spareChains holds the first events of chains, which are linked by next.
var spareChains sync.Pool

// spares is the rest of a chain, from which one goroutine takes new events.
type spares struct{ first *event }

// newEvent copies m, whose bytes belong to the source.
func (s *spares) newEvent(m *header.Message) *event {
	if s.first == nil {
		s.first, _ = spareChains.Get().(*event)
	}
	e := s.first
	if e == nil {
		e = new(event)
	}
	s.first = e.next
	fields := e.message[0].Headers
	*e = event{unit: e.unit, copier: fittedCopier(e.copier, m.Size()), size: weigh(m)}
	e.message[0].Headers = fields
	e.copier.Copy(&e.message[0], m)
	return e
}

// fittedCopier returns former, unless its buffer is too small or much too large.
func fittedCopier(former work.Copier, size int) work.Copier {
	const step = 64
	if former.BlockSize < size || former.BlockSize > 2*size+step {
		return work.Copier{BlockSize: (size + step - 1) / step * step}
	}
	former.Reset()
	return former
}

// isReusable leaves out an event that has failed, since its error may still quote its bytes.
func (e *event) isReusable() bool {
	return e.output <= keptOutput && e.copier.BlockSize <= keptMessage && !e.failed
}

// chain gathers committed events for spareChains.
type chain struct {
	first, last *event
	length      int
}

// add takes count events, which are linked from first to last.
func (c *chain) add(first, last *event, count int) {
	if c.length+count > chainLength {
		c.putBy()
	}
	if c.first == nil {
		c.first = first
	} else {
		c.last.next = first
	}
	c.last, last.next = last, nil
	c.length += count
}

func (c *chain) putBy() {
	if c.first != nil {
		spareChains.Put(c.first)
	}
	*c = chain{}
}

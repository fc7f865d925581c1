package mapping

import (
	"slices"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/work"
)

// Under burst scope one commit takes many bursts, up to these bounds.
const (
	gatherBursts = 8192
	gatherBytes  = 4 << 20
	gatherFiles  = 256
	gatherTime   = 100 * time.Millisecond
	// reusedBytes keeps one large burst from making thousands of units large.
	reusedBytes = 4 << 10
)

// piece is work that awaits its commit: one burst, or under map scope all of them.
type piece struct {
	unit work.Unit
	// event says where the burst came from. Its messages keep their data only
	// if an error topic may need it.
	event    event
	tally    []traffic
	bursts   int64
	setAside int64
	consumed bool
	size     int64
}

// backlog holds the pieces of the next commit, in order. Each burst has a unit
// of its own, so that one that the broker refuses can be told from the rest.
type backlog struct {
	pending []*piece
	spare   []*piece
	gathers bool
	bytes   int64
	files   int
	since   time.Time
	largest int64 // of all bursts so far
}

// mayGather reports whether a burst cannot tell if the one before it has
// committed. A GET could: it may wait for the answer to that burst's PUT.
func (m *Map) mayGather() bool {
	if in := m.Input(); in != nil && in.Sync {
		return false
	}
	writesFiles := slices.ContainsFunc(m.outputs, func(out *output) bool { return out.medium == inFile }) ||
		slices.ContainsFunc(m.calls, func(c *call) bool { return c.put && c.path != nil })
	return !slices.ContainsFunc(m.calls, func(c *call) bool { return !c.put && (c.path == nil || writesFiles) })
}

// due reports whether the burst that was just added ends the commit.
func (s *session) due() bool {
	// A burst larger than any before it may be refused, which without an error
	// topic ends the run. Nothing after it must have been sent by then.
	if size := s.pending[len(s.pending)-1].size; size > s.largest && s.errorTarget == nil {
		s.largest = size
		return true
	}
	return !s.gathers || len(s.pending) >= gatherBursts || s.bytes >= gatherBytes || s.files >= gatherFiles ||
		time.Since(s.since) >= gatherTime
}

// nextPiece returns the piece that the next burst builds into.
func (s *session) nextPiece() *piece {
	if s.scope == overrides.MapScope && len(s.pending) > 0 {
		return s.pending[0]
	}
	var p *piece
	if n := len(s.spare); n > 0 {
		p, s.spare = s.spare[n-1], s.spare[:n-1]
	} else {
		p = &piece{tally: make([]traffic, len(s.outputs)+1)}
	}
	if len(s.pending) == 0 {
		s.bytes, s.files, s.since = 0, 0, time.Now()
	}
	s.pending = append(s.pending, p)
	return p
}

// remember keeps what is needed of a burst's event if the broker refuses its output.
func (s *session) remember(p *piece, e event) {
	if s.scope == overrides.MapScope {
		return
	}
	p.event.line, p.size = e.line, p.unit.Size()
	for i := range e.messages {
		m := &e.messages[i]
		if s.errorTarget != nil {
			p.event.messages = append(p.event.messages, m.Clone())
			p.size += int64(m.Size())
		} else {
			p.event.messages = append(p.event.messages, header.Message{Topic: m.Topic, Partition: m.Partition, Offset: m.Offset})
		}
	}
	s.bytes += p.size
}

// drop rolls back the pieces from index on.
func (b *backlog) drop(index int) {
	for _, p := range b.pending[index:] {
		p.unit.Rollback()
	}
	b.pending = b.pending[:index]
}

// recycle empties the backlog after a commit.
func (b *backlog) recycle() {
	for _, p := range b.pending {
		if p.size <= reusedBytes && len(p.event.messages) <= 1 {
			clear(p.tally)
			p.event.messages, p.bursts, p.setAside, p.consumed = p.event.messages[:0], 0, 0, false
			b.spare = append(b.spare, p)
		}
	}
	clear(b.pending)
	b.pending = b.pending[:0]
}

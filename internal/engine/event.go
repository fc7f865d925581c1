package engine

import (
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/work"
)

// event is one message on its way from the fetcher to a commit. Under -LMM
// the first message of a logical message leads it and holds its outputs, and
// the others follow with a span of 0.
type event struct {
	message [1]header.Message // an array, so that a map gets a slice without allocating
	end     work.Position     // where reading goes on after it
	unit    *work.Unit
	next    *event // in its partition
	behind  *event // in its lane

	size    int64         // charged to the input budget
	output  int64         // charged to the result budget
	arrived time.Duration // on the session's clock
	span    int           // how many messages it leads

	attempts int // runs that failed because of the data
	setbacks int // waits beyond the retry policy, which lengthen the next

	done   bool // its unit is ready to commit
	letter bool // its unit holds the error topic's message, not the map's outputs
	halved bool // it leads a part of a logical message that failed
	outage bool // its last run met an outage
	timed  bool // a timer will close the logical message that it leads
}

const (
	// eventOverhead is about what an event and its unit weigh when empty.
	eventOverhead = 448
	// fieldOverhead is the size of a header.Field.
	fieldOverhead = 48
	// keptOutput is the most output after which a unit's buffer is worth keeping.
	keptOutput = 2 << 10
	slabSize   = 16 << 10
)

var events = sync.Pool{New: func() any { return &event{unit: new(work.Unit)} }}

// recycle takes back a committed event.
func (e *event) recycle() {
	if e.output > keptOutput {
		return
	}
	fields := e.message[0].Headers
	clear(fields)
	*e = event{unit: e.unit}
	e.message[0].Headers = fields[:0]
	events.Put(e)
}

// slab hands out the memory for messages' bytes. One serves a single chunk,
// so that a stuck partition pins no memory but its own.
type slab struct {
	free []byte
	size int
}

// newEvent copies m, whose bytes belong to the fetcher.
func (s *slab) newEvent(m *header.Message) *event {
	e := events.Get().(*event)
	kept := &e.message[0]
	fields := kept.Headers
	for _, field := range m.Headers {
		fields = append(fields, header.Field{Key: s.keep(field.Key), Value: s.keep(field.Value)})
	}
	*kept = *m
	kept.Key, kept.Value, kept.Headers = s.keep(m.Key), s.keep(m.Value), fields
	e.size = weigh(m)
	return e
}

func (s *slab) keep(data []byte) []byte {
	switch {
	case data == nil:
		return nil
	case len(data) == 0 || len(data) > slabSize/8:
		return append([]byte{}, data...)
	case len(data) > len(s.free):
		s.free = make([]byte, max(s.size, len(data)))
	}
	n := copy(s.free, data)
	kept := s.free[:n:n]
	s.free = s.free[n:]
	return kept
}

func weigh(m *header.Message) int64 {
	return int64(m.Size() + len(m.Headers)*fieldOverhead + eventOverhead)
}

// partition holds the events that are read and not yet committed, oldest first.
type partition struct {
	name       work.Partition
	head, tail *event
	read       work.Position // after the last thing taken in, markers included
	committed  work.Position
	end        int64 // as last asked for while full; otherwise the fetcher knows better
	stamp      int64 // the timestamp of the message at or just before read

	inputs  int64 // its part of each budget
	results int64
	wanted  int64 // the weight of the message that did not fit

	crew  *crew
	lanes map[uint64]*lane
	ready laneHeap

	stopAt *event // a refused event, which commits stop short of until its next try

	outages int  // events that wait for an outage to end
	more    bool // further messages are known to follow read
	full    bool // paused in the fetcher for lack of room
	spare   bool // served only with capacity that other partitions leave
	dirty   bool // listed in Session.dirty
}

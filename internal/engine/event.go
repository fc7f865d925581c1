package engine

import (
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/state"
	"kafka-adapter/internal/work"
)

// event is one message on its way from the source to a commit. Under -LMM
// the first message of a logical message leads it and holds its outputs, and
// the others follow with a span of 0.
type event struct {
	message [1]header.Message // an array, so that a map gets a slice without allocating
	end     work.Position     // where reading goes on after it
	copier  work.Copier       // holds the message's bytes
	unit    *work.Unit        // nil until it needs one
	bundle  *bundle           // the one that it is the first of
	changes *state.Changes    // what its last run did to the map's state, if there is any
	receipt *work.Receipt     // what outputs have taken of its earlier runs
	next    *event            // in its partition
	behind  *event            // in its lane

	size    int64         // charged to the input budget
	output  int64         // charged to the result budget
	arrived time.Duration // on the engine's clock
	span    int           // how many messages it leads

	attempts int // runs that failed because of the data
	setbacks int // waits beyond the retry policy, which lengthen the next
	drops    int // results that a pipeline dropped, since an earlier event failed

	wake func()     // ends its wait after a failure
	skip *skipOrder // what an operator wants done at its next failure, or has had done

	awaited  bool // its source is held up until it has committed
	tried    bool // the map has run on it
	failed   bool // in a run or in a commit, at some time
	done     bool // its unit is ready to commit
	setAside bool // its unit holds the error topic's message, not the map's outputs
	split    bool // it leads a part of a logical message that failed
	outage   bool // its last run met an outage
	timed    bool // a timer will close the logical message that it leads
}

const (
	// eventOverhead is about what an event and its unit weigh when empty.
	eventOverhead = 448
	// fieldOverhead is the size of a header.Field.
	fieldOverhead = 48
)

func (e *event) ownUnit() *work.Unit {
	if e.unit == nil {
		e.unit = new(work.Unit)
	}
	return e.unit
}

// messages returns what the map gets for e.
func (e *event) messages() []header.Message {
	if e.span <= 1 {
		e.span = 1
		return e.message[:]
	}
	messages := make([]header.Message, e.span)
	for i := range messages {
		messages[i] = e.message[0]
		if i+1 < len(messages) {
			e = e.next
		}
	}
	return messages
}

// last returns the last message of those that e leads.
func (e *event) last() *event {
	for range e.span - 1 {
		e = e.next
	}
	return e
}

func weigh(m *header.Message) int64 {
	return int64(m.Size() + len(m.Headers)*fieldOverhead + eventOverhead)
}

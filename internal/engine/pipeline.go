package engine

import (
	"context"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/work"
)

// Pipeline is a map that takes several events of a lane at once, such as a program that reads ahead.
type Pipeline struct {
	// Depth is the most events in one call of Bursts. Below 2 there is no pipeline.
	Depth int
	// Bursts is Mapper.Burst for each in turn, up to the first that fails. It
	// returns how many came before that one, and leaves the later units empty.
	Bursts func(context.Context, []Burst) (done int, err error)
}

// Burst is one event's part in a call of a Pipeline.
type Burst struct {
	Unit     *work.Unit
	Messages []header.Message
}

// repeatDepth is the most events in a call that starts with one whose result was dropped once.
const repeatDepth = 16

// depthFrom returns how many events may go into a call that starts with e.
//
// A failure drops the results of the events behind it, so that they run after it, in their order.
// They go again in small groups, and after that alone. So none runs more than three times for the
// failures of others. An event that has failed itself always runs alone.
func (en *Engine) depthFrom(e *event) int {
	switch {
	case e.attempts > 0 || e.outage || e.drops > 1:
		return 1
	case e.drops == 1:
		return min(en.Pipeline.Depth, repeatDepth)
	}
	return en.Pipeline.Depth
}

// performPipelined is perform for one call of the Pipeline.
func (en *Engine) performPipelined(t *turn, depth int) {
	t.bursts = t.bursts[:0]
	for e, size := t.rest, int64(0); e != nil && len(t.bursts) < depth && size < turnOutput; e = e.last().behind {
		t.bursts, size = append(t.bursts, Burst{e.ownUnit(), e.messages()}), size+int64(e.message[0].Size())
	}
	began := en.clock()
	done, err := en.Pipeline.Bursts(en.beginTry(t, t.rest, began), t.bursts)
	runs := min(done+1, len(t.bursts))
	for took := (en.clock() - began) / time.Duration(runs); runs > 0; runs-- {
		t.times.add(took)
	}
	for range done {
		t.rest.output, t.rest = t.rest.unit.Size(), t.rest.last().behind
	}
	t.err = err
	if err == nil {
		return
	}
	t.rest.unit.Rollback()
	dropped := t.rest
	for range len(t.bursts) - done - 1 {
		dropped = dropped.last().behind
		dropped.drops++
	}
}

package cardtest

import (
	"context"
	"slices"
	"testing"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// Messages is how many messages the suite wants in the input.
const Messages = 50

// RunSource checks a source. Each call of open returns a new one on the same input, which has
// Messages messages in one partition and at first no stored offsets. The one before it is no longer read.
func RunSource(t *testing.T, open func() work.Source) {
	source := open()
	starts := source.Starts()
	if len(starts) != 1 {
		t.Fatalf("it starts with %v", starts)
	}
	p := logpos.Sorted(starts)[0]

	all := read(t, source, Messages, 0)
	if !slices.IsSortedFunc(all, func(a, b work.Position) int { return int(a.Offset - b.Offset) }) || all[0].Offset <= starts[p].Offset {
		t.Fatalf("from %v, the positions do not rise: %v", starts[p], all)
	}
	if end := source.Ends()[p]; end != all[Messages-1].Offset {
		t.Errorf("it ends at %d, and was read up to %v", end, all[Messages-1])
	}

	source = open()
	if again := read(t, source, Messages, 7); !slices.Equal(again, all) {
		t.Errorf("without a commit and across a pause, it gave\n%v in place of\n%v", again, all)
	}
	var unit work.Unit
	unit.Enlist(source.Done(work.Offsets{p: all[9]}))
	if err := unit.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	if rest := read(t, open(), Messages-10, 0); !slices.Equal(rest, all[10:]) {
		t.Errorf("after a commit of 10 it gave %v", rest)
	}
}

// read returns the position after each message, until count have come. Unless
// pauseAfter is 0, it gives back what follows that message, as a full engine does.
func read(t *testing.T, source work.Source, count, pauseAfter int) []work.Position {
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	r := &receiver{source: source, count: count, pauseAfter: pauseAfter, stop: stop}
	if err := source.Read(ctx, r); err != nil || len(r.positions) != count || source.Outage() != nil {
		t.Fatalf("%d of %d messages came: %v, %v", len(r.positions), count, err, source.Outage())
	}
	return r.positions
}

type receiver struct {
	source            work.Source
	count, pauseAfter int
	positions         []work.Position
	stop              context.CancelFunc
}

func (*receiver) Assign(work.Offsets)                            {}
func (*receiver) Revoke(context.Context, []work.Partition) error { return nil }

func (r *receiver) Deliver(_ context.Context, p work.Partition, chunk work.Chunk) {
	for m := new(header.Message); chunk.Next(m); {
		r.positions = append(r.positions, chunk.Position())
		if len(r.positions) == r.pauseAfter {
			r.source.Pause(p, chunk.Position())
			r.source.Resume(p)
			return
		}
	}
	if len(r.positions) >= r.count {
		r.stop()
	}
}

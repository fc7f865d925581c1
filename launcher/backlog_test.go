package launcher_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestAStuckPartitionWithABacklogHoldsUpNoOther(t *testing.T) {
	r := newRig(t, 2)
	const count = 640 // 64 MB each, which is more than a watch and its fetcher hold
	backlog := slices.Repeat([]string{strings.Repeat("x", 100_000)}, count)
	r.put(0, backlog...)
	r.put(1, backlog...)
	var mended atomic.Bool
	var next [2]int64
	w := r.watch("", "", func(_ context.Context, e *launcher.Event) error {
		m := e.Messages[0]
		if m.Partition == 0 && !mended.Load() {
			return errors.New("stuck")
		}
		if m.Offset != next[m.Partition] {
			t.Errorf("partition %d gave offset %d, not %d", m.Partition, m.Offset, next[m.Partition])
		}
		next[m.Partition]++
		return nil
	})
	w.Workers = 1
	l := start(t, w)
	l.awaitMessages(count)

	// Nothing is fetched from the stuck partition now, yet its lag is seen to grow.
	r.put(0, "one more")
	status := l.await("the lag", func(s launcher.WatchStatus) bool { return s.Partitions[0].Lag == count+1 })
	if status.Partitions[0].LagSeconds <= 0 {
		t.Errorf("the lag is %v seconds", status.Partitions[0].LagSeconds)
	}
	mended.Store(true)
	l.awaitMessages(2*count + 1)
}

func TestResultsBehindASlowEventAreBoundedAndNeverStarveIt(t *testing.T) {
	r := newRig(t, 2)
	const count, size = 100, 500_000
	r.fill(0, count, 1, count)
	var mended atomic.Bool
	var ahead atomic.Int64
	w := r.watch("", "-CT zstd", func(_ context.Context, e *launcher.Event) error {
		switch m := e.Messages[0]; {
		case m.Partition == 1:
			return nil
		case m.Offset == 0 && !mended.Load():
			return errors.New("not yet")
		}
		ahead.Add(size)
		return e.Put(0, header.Message{Value: make([]byte, size)})
	})
	w.Order, w.Workers = launcher.ByKey, 2
	l := start(t, w)
	kafkatest.Eventually(t, "results to pile up", func() bool { return ahead.Load() >= 7<<20 })
	for i := range 3 {
		r.put(1, "other")
		l.awaitMessages(i + 1)
	}
	if held := ahead.Load(); held > 18<<20 {
		t.Errorf("%d bytes of results wait behind one event", held)
	}
	mended.Store(true)
	l.awaitMessages(count + 3)
	equal(t, "outputs", r.Ends(t, r.out), map[int32]int64{0: count})
}

func TestManyPartitionsGetThroughALargeBacklog(t *testing.T) {
	const partitions, count = 40, 100_000
	r := newRig(t, partitions)
	r.fill(0, count, partitions, 400)
	w := r.watch("", "-TID $GROUP", copyEvent)
	w.Workers = 3
	start(t, w).awaitMessages(count)
	r.checkExactlyOnce(count)
}

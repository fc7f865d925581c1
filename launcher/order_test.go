package launcher_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// referee fails the test if runs with one name overlap or, within a partition, go back.
type referee struct {
	t      *testing.T
	name   func(header.Message) string
	mu     sync.Mutex
	busy   map[string]bool
	latest map[string]int64
}

func newReferee(t *testing.T, name func(header.Message) string) *referee {
	return &referee{t: t, name: name, busy: map[string]bool{}, latest: map[string]int64{}}
}

func (r *referee) run(ctx context.Context, e *launcher.Event) error {
	m := e.Messages[0]
	name := r.name(m)
	stream := fmt.Sprint(name, "/", m.Partition)
	r.mu.Lock()
	if r.busy[name] || m.Offset < r.latest[stream] {
		r.t.Errorf("%s: offset %d overlaps another run, or follows %d", stream, m.Offset, r.latest[stream]-1)
	}
	r.busy[name], r.latest[stream] = true, m.Offset+1
	r.mu.Unlock()

	random := rand.New(rand.NewPCG(uint64(m.Offset), uint64(m.Partition)))
	time.Sleep(time.Duration(random.IntN(3000)-1000) * time.Microsecond)

	r.mu.Lock()
	r.busy[name] = false
	r.mu.Unlock()
	return copyEvent(ctx, e)
}

func TestRunsKeepTheirOrderAndNeverOverlap(t *testing.T) {
	t.Parallel()
	byPartition := func(m header.Message) string { return fmt.Sprint(m.Partition) }
	for name, c := range map[string]struct {
		order   launcher.Order
		workers int
		serial  func(header.Message) string
	}{
		"a worker for each partition": {launcher.ByPartition, launcher.PerPartition, byPartition},
		"more workers than that":      {launcher.ByPartition, 8, byPartition},
		"five over two":               {launcher.ByPartition, 2, func(m header.Message) string { return fmt.Sprint(m.Partition % 2) }},
		"one worker":                  {launcher.ByPartition, 1, func(header.Message) string { return "all" }},
		"by key":                      {launcher.ByKey, 16, func(m header.Message) string { return string(m.Key) }},
		"unordered":                   {launcher.Unordered, 16, func(m header.Message) string { return string(m.Value) }},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 5)
			r.fill(0, 600, 5, 20)
			w := r.watch("", "-TID $GROUP", newReferee(t, c.serial).run)
			w.Order, w.Workers = c.order, c.workers
			l := start(t, w)
			l.awaitMessages(600)
			l.stop()
			r.checkExactlyOnce(600)
		})
	}
}

func TestWorkersRunAtOnceUpToTheirNumber(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		order                     launcher.Order
		partitions, keys, workers int
		want                      int32
	}{
		{launcher.ByPartition, 5, 5, launcher.PerPartition, 5},
		{launcher.ByPartition, 5, 5, 2, 2},
		{launcher.ByKey, 1, 20, 8, 8},
		{launcher.ByKey, 1, 3, 8, 3},
		{launcher.Unordered, 1, 1, 8, 8},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := newRig(t, c.partitions)
			r.fill(0, 100, c.partitions, c.keys)
			var busy atomic.Int32
			allIn, once := make(gate), sync.Once{}
			w := r.watch("", "", func(ctx context.Context, _ *launcher.Event) error {
				defer busy.Add(-1)
				if n := busy.Add(1); n > c.want {
					t.Errorf("%d events run at once", n)
				} else if n == c.want {
					once.Do(func() { close(allIn) })
				}
				return allIn.pass(ctx)
			})
			w.Order, w.Workers = c.order, c.workers
			start(t, w).awaitMessages(100)
		})
	}
}

func TestPartitionsAreDealtToWorkersInTurn(t *testing.T) {
	r := newRig(t, 5)
	w := r.watch("", "", copyEvent)
	w.Workers = 2
	var workers []int
	for _, p := range start(t, w).awaitPartitions(5).Partitions {
		workers = append(workers, p.Worker)
	}
	equal(t, "workers", workers, []int{0, 1, 0, 1, 0})
}

func TestSyncCommitsEachEventBeforeTheNextStarts(t *testing.T) {
	r := newRig(t, 3)
	r.fill(0, 9, 3, 3)
	var runs atomic.Int64
	w := r.watch("-SYNC", "", func(ctx context.Context, e *launcher.Event) error {
		var committed int64
		for _, offset := range r.Committed(t, r.group, r.in) {
			committed += offset
		}
		if earlier := runs.Add(1) - 1; committed != earlier {
			t.Errorf("an event started after %d runs and %d commits", earlier, committed)
		}
		return copyEvent(ctx, e)
	})
	w.Workers, w.Order, w.CommitInterval = 8, launcher.ByKey, time.Hour
	start(t, w).awaitMessages(9)
	r.checkExactlyOnce(9)
}

func TestNothingPassesTheOldestUnfinishedEvent(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 1)
		r.fill(0, 10, 1, 10)
		slow, finished := make(gate), new(journal)
		w := r.watch("", output, func(ctx context.Context, e *launcher.Event) error {
			if value(e) == "3" {
				_ = slow.pass(ctx)
			}
			defer finished.add(value(e))
			return copyEvent(ctx, e)
		})
		w.Order, w.Workers = launcher.ByKey, 4
		l := start(t, w)
		finished.await(t, 9)
		l.awaitMessages(3)
		equal(t, "offsets", r.Committed(t, r.group, r.in), map[int32]int64{0: 3})
		equal(t, "outputs", r.values(r.out), words("0 1 2"))

		close(slow)
		l.awaitMessages(10)
		equal(t, "outputs", r.values(r.out), words("0 1 2 3 4 5 6 7 8 9"))
	})
}

func TestMarkersAndAbortedRecordsAreCommittedToo(t *testing.T) {
	r := newRig(t, 1)
	r.Begin(t, kafkatest.Records(r.in, "a")...).Commit(t)
	l := start(t, r.watch("", "-TID $GROUP", copyEvent))
	r.awaitCommitted(0, 2)
	r.Begin(t, kafkatest.Records(r.in, "aborted")...).Abort(t)
	r.awaitCommitted(0, 4)
	l.await("no lag", func(s launcher.WatchStatus) bool {
		p := s.Partitions[0]
		return p.Position == 4 && p.End == 4 && p.Lag == 0 && p.LagSeconds == 0
	})
	equal(t, "outputs", r.values(r.out), words("a"))
}

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/cardtest"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

const partitions, perPartition = 4, 120

var (
	errOutage  = fault.New(fault.TargetDown, "away")
	errBad     = fault.New(fault.BadInput, "bad")
	errInDoubt = fault.Sentinel(fault.InDoubt, "in doubt")
)

// simulation is the engine's whole world: its map, its error topic, and a judge of what it commits.
type simulation struct {
	t      *testing.T
	config engine.Config
	log    cardtest.Log
	out    cardtest.Memory
	// atomic fails commits only before anything is published, as a transaction does.
	atomic bool

	mu      sync.Mutex
	random  *rand.Rand
	running map[string]bool // the lanes that the map is working on

	storing work.Offsets             // by the commit in progress
	checked int                      // records of out
	next    map[work.Partition]int64 // the offsets that are due in out
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{t: t, random: rand.New(rand.NewPCG(seed, 0)), running: map[string]bool{}, next: map[work.Partition]int64{}, atomic: seed%2 == 0}
	s.config = engine.Config{
		Sync: seed%17 == 0, Map: s, Errors: s, Order: engine.Order(seed % 3), Workers: s.random.IntN(6),
		Attempts: 2, Backoff: 50 * time.Millisecond, CommitInterval: 100 * time.Millisecond, Pace: new(engine.Pace), Tally: new(engine.Tally),
	}
	if s.config.Order != engine.ByKey && seed%5 < 2 {
		s.config.Batching = &work.Batching{Count: 7, Size: 1 << 20}
	}
	for i := range partitions * perPartition {
		value := "good"
		if s.chance(20) {
			value = "bad"
		}
		s.log.Append(work.Partition{Topic: "in", Index: int32(i % partitions)}, fmt.Append(nil, s.random.IntN(5)), []byte(value))
	}
	s.out.Hook = func(ctx context.Context, step cardtest.Step) error {
		if step == cardtest.Prepare && wait.Sleep(ctx, s.pause()) && s.chance(8) {
			return errOutage
		}
		return nil
	}
	s.log.Group.Hook = s.beforeStoring
	return s
}

func (s *simulation) chance(oneIn int) bool { return s.draw(oneIn) == 0 }
func (s *simulation) pause() time.Duration  { return time.Duration(s.draw(30)) * time.Millisecond }

func (s *simulation) draw(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.random.IntN(n)
}

func (s *simulation) Burst(ctx context.Context, u *work.Unit, messages []header.Message) error {
	lane := map[engine.Order]string{
		engine.ByPartition: fmt.Sprint(messages[0].Partition),
		engine.ByKey:       fmt.Sprint(messages[0].Partition, "/", string(messages[0].Key)),
		engine.Unordered:   fmt.Sprint(messages[0].Partition, "/", messages[0].Offset),
	}[s.config.Order]
	s.mark(lane, true)
	defer s.mark(lane, false)
	err := s.write(u, messages, "output")
	switch {
	case !wait.Sleep(ctx, s.pause()):
		return ctx.Err()
	case s.chance(25):
		return errOutage
	case slices.ContainsFunc(messages, func(m header.Message) bool { return string(m.Value) == "bad" }):
		return errBad
	}
	return err
}

func (s *simulation) mark(lane string, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if running && s.running[lane] {
		s.t.Errorf("two events of lane %s run at once", lane)
	}
	s.running[lane] = running
}

func (s *simulation) SetAside(u *work.Unit, messages []header.Message, _ error, _ int) error {
	return s.write(u, messages, "error")
}

func (s *simulation) write(u *work.Unit, messages []header.Message, where string) (err error) {
	for _, m := range messages {
		err = errors.Join(err, u.Write(&s.out, work.Partition{}, fmt.Append(nil, m.Offset, " ", where)))
	}
	return err
}

// beforeStoring makes sure that no offset passes a message that is not published.
func (s *simulation) beforeStoring(_ context.Context, step cardtest.Step) error {
	if step != cardtest.Commit {
		return nil
	}
	published := s.published()
	for p, position := range s.storing {
		if position.Offset > published[p] {
			s.t.Errorf("%v is stored at %d, with only %d published", p, position.Offset, published[p])
		}
	}
	if s.atomic {
		return nil
	}
	return []error{errOutage, errInDoubt, nil}[min(s.draw(12), 2)]
}

// published checks the output so far, and returns how far each partition has come.
func (s *simulation) published() map[work.Partition]int64 {
	next := s.next
	for _, record := range s.out.Records()[s.checked:] {
		s.checked++
		digits, where, _ := strings.Cut(record.Data, " ")
		offset, _ := strconv.ParseInt(digits, 10, 64)
		p := record.Origin
		if offset > next[p] || s.atomic && offset < next[p] {
			s.t.Errorf("%v has offset %d where %d is due", p, offset, next[p])
		}
		if bad := string(s.log.Messages[p][offset].Value) == "bad"; bad != (where == "error") {
			s.t.Errorf("%v offset %d went to the %s", p, offset, where)
		}
		next[p] = max(next[p], offset+1)
	}
	return next
}

// observed tells the simulation which offsets are about to be stored.
type observed struct {
	*cardtest.Source
	simulation *simulation
}

func (o observed) Done(offsets work.Offsets) work.Input {
	o.simulation.storing = offsets
	return o.Source.Done(offsets)
}

func (s *simulation) drained() bool {
	stored := s.log.Group.Stored()
	return !slices.ContainsFunc(logpos.Sorted(s.log.Messages), func(p work.Partition) bool { return stored[p].Offset < perPartition })
}

// runEngine runs one engine until it ends or is stopped, and moves partitions meanwhile.
func (s *simulation) runEngine() {
	source := s.log.Open()
	en := engine.New(s.t.Context(), s.config, observed{source, s})
	ctx, stop := context.WithCancel(s.t.Context())
	var operator sync.WaitGroup
	operator.Go(func() {
		defer stop()
		for wait.Sleep(ctx, 20*s.pause()+time.Millisecond) && !s.drained() && !s.chance(30) {
			source.Move(ctx, work.Partition{Topic: "in", Index: int32(s.draw(partitions))})
		}
	})
	if err := en.Run(ctx.Done()); err != nil && !errors.Is(err, errInDoubt) {
		s.t.Error(err)
	}
	stop()
	operator.Wait()
	en.Close()
}

func TestSeededSchedulesKeepOrderAndLoseNothing(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, began := newSimulation(t, seed), time.Now()
				for !s.drained() && !t.Failed() {
					s.runEngine()
					if time.Since(began) > time.Hour {
						t.Fatalf("stuck at %v", s.log.Group.Stored())
					}
				}
				for p := range s.log.Messages {
					if count := s.published()[p]; count != perPartition {
						t.Errorf("%v has %d outputs", p, count)
					}
				}
			})
		})
	}
}

// stuckMap never finishes an event of partition 0 until it is released.
type stuckMap chan struct{}

func (released stuckMap) Burst(_ context.Context, _ *work.Unit, messages []header.Message) error {
	if messages[0].Partition == 0 {
		<-released
	}
	return nil
}

func TestAStuckPartitionHoldsBoundedMemoryAndStopsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, count = 64 << 10, 1000
		stuck, other, value := work.Partition{Topic: "in"}, work.Partition{Topic: "in", Index: 1}, make([]byte, size)
		var log cardtest.Log
		for range count {
			log.Append(stuck, nil, value)
			log.Append(other, nil, value)
		}
		source, released, stop, ended := log.Open(), make(stuckMap), make(chan struct{}), make(chan error)
		en := engine.New(t.Context(), engine.Config{
			Map: released, CommitInterval: time.Second, Pace: new(engine.Pace), Tally: new(engine.Tally),
		}, source)
		go func() { ended <- en.Run(stop) }()

		time.Sleep(time.Minute)
		if held := source.Starts()[stuck].Offset * size; held > 17<<20 {
			t.Errorf("the stuck partition holds %d bytes", held)
		}
		// The other partition is handed over and back while the event is still running.
		source.Move(t.Context(), other)
		source.Move(t.Context(), stuck)
		time.Sleep(time.Minute)
		if stored := log.Group.Stored(); stored[stuck].Offset != 0 || stored[other].Offset != count || len(source.Starts()) != 1 {
			t.Errorf("stored %v, and reading %v", stored, source.Starts())
		}
		close(released)
		time.Sleep(time.Minute)
		close(stop)
		if err := <-ended; err != nil || log.Group.Stored()[stuck].Offset != count {
			t.Errorf("stored %v: %v", log.Group.Stored(), err)
		}
		en.Close()
	})
}

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/cardtest"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/state"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

var errTooLarge = fault.New(fault.BadOutput, "too large")

// numbering is a map with state that passes over ids that it has seen, and numbers the others.
// A message's key is its id, and its value says what becomes of it.
type numbering struct {
	log   cardtest.Log
	out   refusing
	store *state.Store
	// trouble, unless it is nil, may delay or fail a burst after its changes.
	trouble func(context.Context) error
}

func newNumbering() *numbering { return &numbering{store: state.New(time.Now)} }

func (n *numbering) config() engine.Config {
	return engine.Config{
		Stateful: true, Map: n, Order: engine.Unordered, Workers: 4, Attempts: 2, Backoff: 50 * time.Millisecond,
		CommitInterval: 100 * time.Millisecond, Pace: new(engine.Pace), Tally: new(engine.Tally),
	}
}

func (n *numbering) Burst(ctx context.Context, u *work.Unit, messages []header.Message) error {
	changes := n.store.For(u)
	for _, m := range messages {
		duplicate, err := changes.Duplicate(string(m.Key), time.Hour*24)
		fate, number := string(m.Value), int64(0)
		switch {
		case duplicate && fate == "picky":
			return errBad
		case duplicate:
			fate = "duplicate"
		case fate == "bad":
			_, _ = changes.Next("n") // to be given back
			return errBad
		default:
			number, err = changes.Next("n")
		}
		if err := errors.Join(err, u.Write(&n.out, work.Partition{}, fmt.Append(nil, m.Offset, " ", fate, " ", number))); err != nil {
			return err
		}
	}
	if n.trouble != nil {
		return n.trouble(ctx)
	}
	return nil
}

func (n *numbering) SetAside(u *work.Unit, messages []header.Message, _ error, _ int) (err error) {
	for _, m := range messages {
		err = errors.Join(err, u.Write(&n.out, work.Partition{}, fmt.Append(nil, m.Offset, " aside 0")))
	}
	return err
}

// refusing is an output that refuses large records, late in the commit.
type refusing struct{ cardtest.Memory }

func (r *refusing) Output() work.Output { return r }
func (*refusing) TakesBundles()         {}

func (r *refusing) Begin(ctx context.Context, b *work.Batch) (work.Tx, error) {
	tx, err := r.Memory.Begin(ctx, b)
	return refusingTx{tx}, err
}

type refusingTx struct{ work.Tx }

func (tx refusingTx) Write(ctx context.Context, r *work.Record) error {
	if strings.Contains(string(r.Data), "large") {
		return errTooLarge
	}
	return tx.Tx.Write(ctx, r)
}

// judge plays the output's order through, one message at a time, and returns how many were duplicates.
func (n *numbering) judge(t *testing.T) (duplicates uint64) {
	seen, next, last := map[string]bool{}, map[work.Partition]int{}, 0
	for _, record := range n.out.Records() {
		offset := next[record.Origin]
		next[record.Origin]++
		m := n.log.Messages[record.Origin][offset]
		id, fate, number := string(m.Key), string(m.Value), 0
		switch {
		case seen[id] && fate != "picky":
			fate = "duplicate"
			duplicates++
		case seen[id], fate == "bad", fate == "large":
			fate = "aside"
		default:
			last++
			seen[id], number = true, last
		}
		if want := fmt.Sprint(offset, " ", fate, " ", number); record.Data != want {
			t.Fatalf("%v has %q where %q is due", record.Origin, record.Data, want)
		}
	}
	for p, messages := range n.log.Messages {
		if next[p] != len(messages) {
			t.Errorf("%v has %d outputs for %d messages", p, next[p], len(messages))
		}
	}
	return duplicates
}

func TestStateActsAsIfBurstsRanOneAtATime(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { simulateNumbering(t, seed) })
		})
	}
}

func simulateNumbering(t *testing.T, seed uint64) {
	n := newNumbering()
	s := &simulation{t: t, random: rand.New(rand.NewPCG(seed, 1))}
	config := n.config()
	config.Errors, config.Dispenses, config.Sync = n, true, seed%17 == 0
	if seed%3 == 0 {
		config.Batching = &work.Batching{Count: 7, Size: 1 << 20}
	}
	fates := append(strings.Fields("bad large large"), strings.Fields(strings.Repeat("good ", 17))...)
	if config.Batching == nil {
		fates = append(fates, "picky", "picky", "picky")
	}
	for i := range partitions * perPartition {
		// An id comes again soon, so that it meets changes that are not committed.
		n.log.Append(work.Partition{Topic: "in", Index: int32(i % partitions)}, fmt.Append(nil, i/2+s.draw(6)), []byte(fates[s.draw(len(fates))]))
	}
	n.trouble = func(ctx context.Context) error {
		if seed%3 == 1 && !s.chance(8) { // bursts that take no time share a turn, and so a bundle
			return nil
		}
		if wait.Sleep(ctx, s.pause()/3) && s.chance(40) {
			return errOutage
		}
		return ctx.Err()
	}
	n.out.Hook = func(ctx context.Context, step cardtest.Step) error {
		if step == cardtest.Prepare && wait.Sleep(ctx, s.pause()) && s.chance(8) {
			return errOutage
		}
		return nil
	}
	for began := time.Now(); len(n.out.Records()) < partitions*perPartition; {
		source := n.log.Open()
		en := engine.New(t.Context(), config, source)
		ctx, stop := context.WithCancel(t.Context())
		var operator sync.WaitGroup
		operator.Go(func() {
			defer stop()
			for wait.Sleep(ctx, 50*s.pause()+time.Millisecond) && !s.chance(20) {
				source.Move(ctx, work.Partition{Topic: "in", Index: int32(s.draw(partitions))})
			}
		})
		err := en.Run(ctx.Done())
		stop()
		operator.Wait()
		en.Close()
		if err != nil || time.Since(began) > time.Hour {
			t.Fatalf("stuck at %v: %v", n.log.Group.Stored(), err)
		}
	}
	if counted, want := config.Tally.Counts().Duplicates, n.judge(t); counted != want {
		t.Errorf("%d duplicates were counted, not %d", counted, want)
	}
}

func TestARefusedEventWithStateBlocksOnlyItsPartition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNumbering()
		for i := range 400 {
			fate := "good"
			if i == 20 {
				fate = "large"
			}
			n.log.Append(work.Partition{Topic: "in", Index: int32(i % 2)}, fmt.Append(nil, i), []byte(fate))
		}
		config := n.config()
		en := engine.New(t.Context(), config, n.log.Open())
		stop := make(chan struct{})
		var running sync.WaitGroup
		running.Go(func() {
			if err := en.Run(stop); err != nil {
				t.Error(err)
			}
		})
		time.Sleep(10 * time.Minute)
		if done, failures := len(n.out.Records()), config.Tally.Counts().Failures; done != 210 || failures > 40 {
			t.Errorf("%d outputs, after %d tries", done, failures)
		}
		if skipped, err := en.Skip(t.Context(), "in:0-10", n); !skipped || err != nil {
			t.Errorf("skipped %t: %v", skipped, err)
		}
		time.Sleep(10 * time.Second)
		close(stop)
		running.Wait()
		en.Close()
		n.judge(t)
	})
}

// Package lookup reads a map's inputs after the first, and keeps them current.
package lookup

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/wait"
)

// refreshPatience is the least time that a refresh may take before its table is stale.
const refreshPatience = 30 * time.Second

// Tables holds the look-up tables of an open map. It is safe for concurrent use.
type Tables struct {
	env    *card.Env
	inputs []*mapping.InputCard
	slots  []atomic.Pointer[table]

	stopRefreshing context.CancelFunc
	refreshing     sync.WaitGroup
}

// table is one input, read whole. It never changes: a refresh puts a new one in its place.
type table struct {
	value  record.Value // for rules
	stream []byte       // for a program
	tally  card.Traffic
	// consumed is kept only if its offsets are to commit with the map.
	consumed card.Consumed
	// live is set for a table with follow, and then holds the contents instead of value.
	live *liveTable

	asOf    time.Time // when reading began
	trouble error     // why the latest refresh failed
	overdue time.Time // when the next refresh counts as hanging, unless it has ended
}

// Open reads the tables. Close them even if it fails.
func Open(ctx context.Context, env *card.Env, inputs []*mapping.InputCard) (*Tables, error) {
	// Refreshes last until Close, however short-lived the caller's context is.
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ts := &Tables{env: env, inputs: inputs, slots: make([]atomic.Pointer[table], len(inputs)), stopRefreshing: cancel}
	for i, in := range inputs {
		load := func() error { return ts.load(ctx, i) }
		if in.Follows() {
			load = func() error { return ts.follow(ctx, lasting, i) }
		}
		if err := env.Retrying(ctx, in.Retry, load); err != nil {
			return ts, card.About(in, err)
		}
		if in.Refresh > 0 {
			ts.refreshing.Go(func() { ts.refresh(lasting, i) })
		}
	}
	return ts, nil
}

func (ts *Tables) refresh(ctx context.Context, i int) {
	in := ts.inputs[i]
	for failing := false; wait.Sleep(ctx, in.Refresh); {
		err := ts.load(ctx, i)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			ts.env.Warn(in.String() + " keeps its last contents until a refresh succeeds: " + fault.Describe(err))
		case err == nil && failing:
			ts.env.Log.Info(in.String() + " is refreshed again")
		}
		failing = err != nil
		if failing {
			stale := *ts.slots[i].Load()
			stale.trouble = err
			ts.slots[i].Store(&stale)
		}
	}
}

func (ts *Tables) load(ctx context.Context, i int) error {
	t, err := read(ctx, ts.env, ts.inputs[i], func() {})
	if err != nil {
		return err
	}
	took := time.Since(t.asOf)
	t.overdue = time.Now().Add(ts.inputs[i].Refresh + max(refreshPatience, 3*took))
	ts.slots[i].Store(t)
	return nil
}

// Stream returns table i as a program gets it.
func (ts *Tables) Stream(i int) []byte { return ts.slots[i].Load().stream }

// Traffic returns how much table i holds.
func (ts *Tables) Traffic(i int) card.Traffic { return ts.slots[i].Load().tally }

// Consumed returns the readings whose offsets commit with the map.
func (ts *Tables) Consumed() (consumed []card.Consumed) {
	for i := range ts.slots {
		if t := ts.slots[i].Load(); t != nil && t.consumed != nil {
			consumed = append(consumed, t.consumed)
		}
	}
	return consumed
}

// Close ends the refreshes, and leaves the groups that the tables have joined.
func (ts *Tables) Close() (err error) {
	ts.stopRefreshing()
	ts.refreshing.Wait()
	for _, consumed := range ts.Consumed() {
		err = errors.Join(err, consumed.Close())
	}
	return err
}

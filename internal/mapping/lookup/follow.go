package lookup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

const (
	// checkInterval is how often a followed table proves itself current when no miss asks it to.
	checkInterval = 5 * time.Second
	// staleAfter is the age at which a followed table is reported.
	staleAfter = 3 * checkInterval
	// maxChecks bounds those that wait behind an open transaction.
	maxChecks = 64
	// maxBehind is far less than the day for which Kafka keeps a tombstone by default (delete.retention.ms).
	maxBehind = 5 * time.Minute
	// firstLoads is how often the first reading may be outdated before the map gives up.
	firstLoads = 3
)

// errLongBehind has a table read again. Compaction drops a tombstone without a sign to those who have not read it.
var errLongBehind = fault.Sentinel(fault.Wait, "it was behind its topic for over five minutes, and may have missed a deletion")

// liveTable keeps a look-up table current from its topic's tail.
//
// To know that a key is absent, it asks for the topic's ends and reads up to them. The table then has all that
// was written before the asking, so one such check serves every message that had been fetched by that time.
type liveTable struct {
	in    *mapping.InputCard
	env   *card.Env
	warn  func(text string)
	rows  atomic.Pointer[rows]
	began time.Time
	ask   wait.Signal

	mu      sync.Mutex
	tail    card.Tail               // nil while the table is read afresh
	stop    context.CancelCauseFunc // ends the following of tail
	levelAt time.Time               // when the latest reading or check was completed
	asOf    time.Time               // the table has all that was written before this
	asked   time.Time               // when the latest check began, unless it failed
	checks  []endsCheck             // whose ends are not reached yet, oldest first
	trouble error                   // why the latest check or reading failed
	changed chan struct{}           // closed and replaced when asOf or asked may have changed
}

type endsCheck struct {
	asked time.Time
	ends  work.Offsets
}

// follow reads a table, and keeps it current until lasting ends.
func (ts *Tables) follow(ctx, lasting context.Context, i int) error {
	in := ts.inputs[i]
	f := &liveTable{in: in, env: ts.env, ask: wait.NewSignal(), changed: make(chan struct{}), began: time.Now()}
	f.warn = func(text string) { ts.env.Warn(in.String() + ": " + text) }
	t := &table{live: f}
	tail, err := in.Card.(card.Follower).Follow(ctx, ts.env)
	if err != nil {
		return err
	}
	t.tally, err = f.load(ctx, tail)
	for loads := 1; loads < firstLoads && errors.Is(err, card.ErrOutdated); loads++ {
		t.tally, err = f.load(ctx, tail)
	}
	if err == nil && t.tally.Messages == 0 {
		err = ts.env.NoData(in.Spec)
	}
	if err != nil {
		tail.Close()
		return err
	}
	ts.slots[i].Store(t)
	ts.refreshing.Go(func() { f.run(lasting, tail) })
	return nil
}

// load reads the topic from its start into new rows, which then replace the old.
func (f *liveTable) load(ctx context.Context, tail card.Tail) (tally card.Traffic, err error) {
	decoder, err := f.in.Decoder(f.env)
	if err != nil {
		return tally, err
	}
	rows := newRows(f.env, f.in, decoder)
	err = tail.CatchUp(ctx, func(m *header.Message) error {
		tally.Add(len(m.Value))
		return rows.addMessage(ctx, m)
	})
	if err == nil {
		_, err = rows.finish()
	}
	if err != nil {
		return tally, err
	}
	if _, flaw := rows.flaws(); flaw != nil {
		f.warn(fault.Describe(flaw))
	}
	f.rows.Store(rows)
	return tally, nil
}

// run follows the topic, and reads it again from the start after any failure. Meanwhile a key that is in the last
// contents is answered from them, and a look-up of any other key waits.
func (f *liveTable) run(ctx context.Context, tail card.Tail) {
	defer tail.Close()
	var began time.Time
	failures := 0
	keepCurrent := func() error {
		began = time.Now()
		if failures > 0 { // the first round has the first reading
			if _, err := f.load(ctx, tail); err != nil {
				return err
			}
		}
		return f.follow(ctx, tail)
	}
	_ = wait.Retry(ctx, keepCurrent, func(err error) (time.Duration, bool) { // only ctx ends it
		if ctx.Err() != nil {
			return 0, false
		}
		if time.Since(began) > staleAfter {
			failures = 0
		}
		failures++
		if failures == 1 {
			f.warn("it keeps its last contents until it has been read again: " + fault.Describe(err))
		}
		f.update(func() { f.tail, f.checks, f.trouble = nil, nil, err })
		if fault.Classify(err) == fault.NeedsPerson {
			return wait.AfterRefusal, true
		}
		return wait.AfterOutage(failures), true
	})
}

// follow applies new messages until the tail fails, or has been behind for too long.
func (f *liveTable) follow(ctx context.Context, tail card.Tail) error {
	ctx, stop := context.WithCancelCause(ctx)
	var checking sync.WaitGroup
	defer checking.Wait()
	defer stop(nil)
	f.update(func() {
		f.tail, f.stop = tail, stop
		f.trouble, f.asked, f.levelAt = nil, time.Time{}, time.Now()
	})
	checking.Go(func() { f.check(ctx, tail) })
	rows := f.rows.Load()
	for {
		before, _ := rows.flaws()
		if err := tail.Read(ctx, func(m *header.Message) error { return rows.addMessage(ctx, m) }); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if count, flaw := rows.flaws(); count > before {
			f.warn(fault.Describe(flaw))
		}
		f.update(func() {})
	}
}

// check asks for the topic's end offsets at intervals, and whenever a look-up has not found its key.
func (f *liveTable) check(ctx context.Context, tail card.Tail) {
	for failures := 0; ; {
		select {
		case <-f.ask:
		case <-time.After(checkInterval):
		case <-ctx.Done():
			return
		}
		asked := time.Now()
		f.update(func() { f.asked = asked })
		ends, err := tail.Ends(ctx)
		f.update(func() {
			f.trouble = err
			if err != nil {
				f.asked = time.Time{}
			} else {
				f.checks = append(f.checks[:min(len(f.checks), maxChecks-1)], endsCheck{asked, ends})
			}
		})
		failures++
		if err == nil {
			failures = 0
		} else if !wait.Sleep(ctx, wait.AfterOutage(failures)) {
			return
		}
	}
}

// update calls change under the lock, completes the checks whose end offsets have been reached, and wakes the look-ups
// that are waiting.
func (f *liveTable) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	for i, c := range slices.Backward(f.checks) {
		if f.tail.Reached(c.ends) {
			f.complete(i)
			break
		}
	}
	close(f.changed)
	f.changed = make(chan struct{})
}

// complete ends the check at index i, and those before it. The lock is held.
func (f *liveTable) complete(i int) {
	// The wall clock also counts the time in which the machine slept.
	if time.Since(f.levelAt.Round(0)) > maxBehind {
		f.stop(errLongBehind)
		return
	}
	f.asOf, f.levelAt = f.checks[i].asked, time.Now()
	f.checks = slices.Delete(f.checks, 0, i+1)
}

// await returns once the table has all that was written before since, or with an outage after patience.
func (f *liveTable) await(ctx context.Context, since time.Time, patience time.Duration) error {
	var timeout <-chan time.Time
	for {
		f.mu.Lock()
		current, changed := f.asOf.After(since), f.changed
		if !current && !f.asked.After(since) {
			f.ask.Raise()
		}
		f.mu.Unlock()
		if current {
			return nil
		}
		if timeout == nil {
			timeout = time.After(patience)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout:
			return fault.Mark(fault.Wait, fault.New(fault.SourceDown, "a key is missing, and the table cannot be brought up to date: %w", f.obstacle()))
		}
	}
}

// obstacle says why the table is behind.
func (f *liveTable) obstacle() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.trouble != nil:
		return f.trouble
	case len(f.checks) > 0:
		return cmp.Or(f.tail.Obstacle(f.checks[0].ends), errors.New("it is still reading the topic"))
	}
	return errors.New("the broker does not answer")
}

func (f *liveTable) describe(s *Status) {
	f.mu.Lock()
	s.AsOf = cmp.Or(f.asOf, f.began)
	s.Stale = f.trouble != nil || time.Since(s.AsOf) > staleAfter
	f.mu.Unlock()
	s.BadRecords, s.Trouble = f.rows.Load().flaws()
	if s.Stale {
		s.Trouble = f.obstacle()
	}
}

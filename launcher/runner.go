package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/wait"
)

// cancelGrace is how long a stopping watch waits for a map that has been
// cancelled. A Go function that ignores its context is left behind.
const cancelGrace = 2 * time.Second

// runner takes one watch from turn to turn, and through outages.
type runner struct {
	watch   Watch
	trigger *card.Watch // what its feed knows of the watch
	feed    card.Feed
	options Options
	log     *slog.Logger
	tally   *engine.Tally
	pace    engine.Pace
	skips   skips
	ended   wait.Signal

	// The context wanted ends when the watch is asked to stop. The context alive ends when its time for stopping is up.
	wanted, alive context.Context
	stop          context.CancelFunc
	kill          context.CancelCauseFunc
	done          chan struct{}

	mu      sync.Mutex
	engine  *engine.Engine // nil between turns
	env     *card.Env      // the latest
	bursts  *burst.Runner  // nil unless the map is open
	claimed bool           // there has been a turn
	outage  error          // why there is no engine
	standby standby
	err     error // why it ended
	over    bool
	paused  bool
	logged  logState
}

// standby is a wait for another process to give up the input. It is zero when there is none.
type standby struct {
	reason string
	since  time.Time
}

func (s standby) active() bool { return !s.since.IsZero() }

func (l *Launcher) newRunner(w Watch) *runner {
	r := &runner{
		watch: w.withDefaults(), options: l.options, log: l.options.Log.With("watch", w.Name),
		tally: new(engine.Tally), ended: l.ended, done: make(chan struct{}),
	}
	r.trigger = w.forTrigger()
	r.trigger.Kept, r.trigger.Common = new(card.Store), &l.common
	r.feed = w.trigger().Feed(r.trigger)
	for _, out := range r.trigger.Deck.Outputs {
		r.pace.Timeout = cmp.Or(out.Traits().CommitTimeout, r.pace.Timeout)
	}
	r.alive, r.kill = context.WithCancelCause(l.alive)
	r.wanted, r.stop = context.WithCancel(r.alive)
	return r
}

// succeed takes over from the runner that a reload has replaced. It keeps the counters, the pause and the state that
// the trigger keeps.
func (r *runner) succeed(old *runner) {
	old.mu.Lock()
	defer old.mu.Unlock()
	r.tally, r.paused, r.logged.setAside = old.tally, old.paused, old.logged.setAside
	r.logged.duplicates = old.logged.duplicates
	r.trigger.Kept = old.trigger.Kept
}

func (r *runner) start() {
	r.report()
	go func() {
		<-r.wanted.Done()
		select {
		case <-r.alive.Done():
		case <-time.After(r.watch.ShutdownTimeout):
			r.kill(fault.New(fault.Interrupted, "its work was not committed within the shutdown timeout of %s", r.watch.ShutdownTimeout))
		}
	}()
	go func() {
		err := r.run()
		r.kill(nil)
		r.update(func() { r.err, r.over = err, true })
		close(r.done)
		r.ended.Raise()
	}()
}

func (r *runner) askToStop() { r.update(r.stop) }

func (r *runner) wait() error {
	<-r.done
	if r.err != nil {
		return fmt.Errorf("watch %s: %w", r.watch.Name, r.err)
	}
	return nil
}

func (r *runner) hasEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// errStopped says that the watch was stopped while it had no work in hand.
var errStopped = errors.New("stopped")

// run opens the watch and follows its input. If it is fenced, it begins again where its feed allows that.
func (r *runner) run() error {
	for {
		o, err := r.open()
		if err == nil {
			r.update(func() { r.bursts = o.bursts })
			err = r.follow(o)
			r.update(func() { r.bursts = nil })
		}
		var pause time.Duration
		outcome := err
		if errors.Is(err, fault.ErrFenced) && r.wanted.Err() == nil {
			pause, outcome = r.feed.Fenced(r.wanted, err)
		}
		if closeErr := o.close(); closeErr != nil {
			r.log.Warn("could not close cleanly", "reason", engine.Reason(closeErr))
		}
		switch {
		case err == nil, errors.Is(err, errStopped):
			return nil
		case outcome != nil:
			return outcome
		}
		r.logDropped(err)
		if !wait.Sleep(r.wanted, pause) {
			return nil
		}
	}
}

// follow is the one loop of a watch: it runs an engine for one turn after another.
func (r *runner) follow(o *opened) error {
	for r.wanted.Err() == nil {
		err := r.takeTurn(o)
		if fault.Classify(err) == fault.InDoubt {
			r.logDropped(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// persist calls step until it succeeds, waiting cannot help, or the watch is stopped. It stands by while another process has the input.
func (r *runner) persist(step func() error) error {
	defer r.update(func() { r.standby = standby{} })
	failures, hopeless := 0, false
	err := wait.Retry(r.wanted, step, func(err error) (time.Duration, bool) {
		switch {
		case r.wanted.Err() != nil:
			return 0, false
		case errors.Is(err, card.ErrStandby):
			failures = 0
			r.update(func() { r.outage, r.standby = nil, standby{err.Error(), cmp.Or(r.standby.since, time.Now())} })
			return standbyInterval, true
		case fault.Classify(err) != fault.Wait, r.options.UntilIdle > 0 && !r.claimed:
			hopeless = true
			return 0, false
		}
		failures++
		r.update(func() { r.outage, r.standby = err, standby{} })
		return wait.AfterOutage(failures), true
	})
	if err != nil && !hopeless {
		return errStopped
	}
	return err
}

// takeTurn waits for some input, and runs an engine on it to the end.
func (r *runner) takeTurn(o *opened) error {
	var turn *card.Turn
	var stateTenure context.Context
	err := r.persist(func() (err error) {
		// Connecting settles a transaction left in doubt, so it comes before the feed looks at what is stored.
		if err := o.bursts.Connect(r.wanted); err != nil {
			return err
		}
		stateTenure, err = o.bursts.LoadState(r.wanted)
		if err != nil {
			return err
		}
		turn, err = r.feed.Next(r.wanted, o.bursts.Resumers())
		return err
	})
	if err != nil {
		return err
	}
	en := engine.New(r.alive, r.engineConfig(o, turn), turn.Source)
	stopAttending := turn.Attend(r.wanted, en)
	r.update(func() {
		en.SetPaused(r.paused)
		r.engine, r.claimed, r.outage = en, true, nil
	})
	err = r.runEngine(en, turn.Tenure, stateTenure)
	r.update(func() { r.engine, r.outage = nil, en.Outage() })
	stopAttending()
	r.closeEngine(en, turn)
	if errors.Is(err, context.Canceled) {
		return fault.New(fault.Interrupted, "stopped at once; what was not committed will be read again")
	}
	return err
}

// runEngine runs an engine until the watch is stopped or one of the tenures ends. Some may be nil.
func (r *runner) runEngine(en *engine.Engine, tenures ...context.Context) error {
	running, stop := context.WithCancel(r.wanted)
	defer stop()
	for _, tenure := range tenures {
		if tenure != nil {
			release := context.AfterFunc(tenure, stop)
			context.AfterFunc(running, func() { release() })
		}
	}
	return en.Run(running.Done())
}

// closeEngine closes the engine and waits for its cancelled events to return. Otherwise an event of the next turn could
// run at the same time as one with the same key.
func (r *runner) closeEngine(en *engine.Engine, turn *card.Turn) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		en.Close()
		if turn.Close != nil {
			turn.Close()
		}
	}()
	select {
	case <-closed:
	case <-r.alive.Done():
		select {
		case <-closed:
		case <-time.After(cancelGrace):
		}
	}
}

func (r *runner) setPaused(paused bool) {
	r.update(func() {
		r.paused = paused
		if r.engine != nil {
			r.engine.SetPaused(paused)
		}
	})
}

// update changes the runner's state, and logs what follows from that.
func (r *runner) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.logChanges()
}

func (r *runner) idleFor() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.standby.active() {
		return time.Since(r.standby.since)
	}
	if r.engine == nil {
		return 0
	}
	if idler, ok := r.feed.(card.Idler); ok {
		return idler.IdleFor()
	}
	return r.engine.IdleFor()
}

// report logs what has changed within the engine. The engine sends no notice of changes, so it has to be asked.
func (r *runner) report() { r.update(func() {}) }

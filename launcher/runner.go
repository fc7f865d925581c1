package launcher

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"kafka-adapter/internal/card/folder"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// cancelGrace is how long a stopping watch waits for a map that has been
// cancelled. A Go function that ignores its context is left behind.
const cancelGrace = 2 * time.Second

// runner takes one watch from claim to claim, and through outages.
type runner struct {
	watch   Watch
	options Options
	log     *slog.Logger
	tally   *engine.Tally
	pace    engine.Pace
	fitters []write.TimeoutFitter // one for each output; like pace, they outlast the parts
	ended   chan<- struct{}

	// wanted ends when the watch is asked to stop, and alive when its time to do so is up.
	wanted, alive context.Context
	stop          context.CancelFunc
	kill          context.CancelCauseFunc
	done          chan struct{}

	mu       sync.Mutex
	engine   *engine.Engine  // nil between claims
	pool     *write.Pool     // of the engine
	cards    *mapping.Runner // the open map, unless it is a Go function
	claimed  bool            // there has been a claim
	outage   error           // why there is no engine
	missing  error           // a topic or partition that is not there yet
	err      error           // why it ended
	over     bool
	paused   bool
	logged   logState
	catching catchUpState
	files    folderState
}

func (l *Launcher) newRunner(w Watch) *runner {
	r := &runner{
		watch: w.withDefaults(), options: l.options, log: l.options.Log.With("watch", w.Name),
		tally: new(engine.Tally), ended: l.ended, done: make(chan struct{}),
	}
	r.fitters = make([]write.TimeoutFitter, len(w.Map.outputs))
	r.files = folderState{tally: new(folder.Tally), tracker: &l.tracker}
	r.alive, r.kill = context.WithCancelCause(l.alive)
	r.wanted, r.stop = context.WithCancel(r.alive)
	return r
}

// succeed carries over what an operator expects to outlast a reload.
func (r *runner) succeed(old *runner) {
	old.mu.Lock()
	defer old.mu.Unlock()
	r.tally, r.paused, r.logged.setAside = old.tally, old.paused, old.logged.setAside
	r.files.tally = old.files.tally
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
		select {
		case r.ended <- struct{}{}:
		default:
		}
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

func (r *runner) run() error {
	for {
		var parts parts
		err := r.open(&parts)
		if err == nil {
			r.showTables(parts.runner)
			err = r.follow(&parts)
			r.showTables(nil)
		}
		// A member's transactional id is its own, so it is fenced only when it has stalled
		// for longer than a transaction lasts, and then it starts afresh. But the id follows
		// group.instance.id: if a second launcher has that, to start afresh would fence it in turn.
		// A folder's lock tells who is to go on, so there it is always right to start afresh.
		again := errors.Is(err, fault.ErrFenced) && (parts.folder != nil || parts.feed.Grouped()) && r.wanted.Err() == nil
		if again && parts.feed != nil {
			if replaced := parts.feed.CheckFenced(r.wanted); replaced != nil {
				err, again = replaced, false
			}
		}
		if closeErr := parts.close(); closeErr != nil {
			r.log.Warn("could not close cleanly", "reason", engine.Reason(closeErr))
		}
		if errors.Is(err, errStopped) {
			return nil
		}
		if !again {
			return err
		}
		r.logDropped(err)
		if parts.folder != nil && !wait.Sleep(r.wanted, 2*standbyInterval) { // a launcher that stands by goes first
			return nil
		}
	}
}

// errStopped says that the watch was stopped while it had no work in hand.
var errStopped = errors.New("stopped")

// follow runs one engine after another.
func (r *runner) follow(parts *parts) error {
	process := r.takeClaim
	if parts.folder != nil {
		process = r.takeFiles
	}
	for r.wanted.Err() == nil {
		switch err := process(parts); {
		case fault.Classify(err) == fault.InDoubt:
			r.logDropped(err)
		case err != nil:
			return err
		}
	}
	return nil
}

// persist calls step until it succeeds, waiting cannot help, or the watch is stopped.
func (r *runner) persist(step func() error) error {
	for failures := 1; ; failures++ {
		err := step()
		switch {
		case err == nil:
			return nil
		case r.wanted.Err() != nil:
			return errStopped
		case fault.Classify(err) != fault.Wait:
			return err
		case r.options.UntilIdle > 0 && !r.claimed:
			return err
		}
		r.update(func() { r.outage = err })
		select {
		case <-r.wanted.Done():
			return errStopped
		case <-time.After(engine.OutageBackoff(failures)):
		}
	}
}

// takeClaim waits for a claim, and runs its engine to the end.
func (r *runner) takeClaim(parts *parts) error {
	var claim *feed.Claim
	err := r.persist(func() (err error) {
		// Connecting settles a transaction left in doubt, so it comes before reading offsets.
		if err = parts.connect(r.wanted); err == nil {
			claim, err = parts.feed.Claim(r.wanted)
		}
		return err
	})
	if err != nil {
		return err
	}
	missing := claim.Missing(r.wanted)
	var source work.Source
	logAssigned := func() { r.log.Info("assigned", "partitions", describePartitions(source.Starts())) }
	source = claim.Source(func() {
		r.tally.AddRebalance()
		logAssigned()
	})
	en := engine.New(r.alive, parts.config, source)
	if r.claimed {
		r.tally.AddRebalance()
	}
	logAssigned()
	r.attach(parts, en, func() { r.missing = missing })
	stopCatchingUp := r.catchUp(parts, claim, en)
	err = en.Run(r.wanted.Done())
	stopCatchingUp()
	r.update(func() { r.engine, r.outage = nil, en.Outage() })
	claim.Release()
	return r.closeEngine(en, func() {}, err)
}

// attach makes en the runner's engine, along with a change of the caller's.
func (r *runner) attach(parts *parts, en *engine.Engine, change func()) {
	r.update(func() {
		en.SetPaused(r.paused)
		r.engine, r.pool, r.claimed, r.outage = en, parts.pool, true, nil
		change()
	})
}

// closeEngine follows a Run that ended with err. It calls after once no event is running.
func (r *runner) closeEngine(en *engine.Engine, after func(), err error) error {
	// The next claim waits for cancelled events, or a key could run twice at once.
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		en.Close()
		after()
	}()
	select {
	case <-closed:
	case <-r.alive.Done():
		select {
		case <-closed:
		case <-time.After(cancelGrace):
		}
	}
	if errors.Is(err, context.Canceled) {
		return fault.New(fault.Interrupted, "stopped at once; what was not committed will be read again")
	}
	return err
}

func (r *runner) setPaused(paused bool) {
	r.update(func() {
		if r.paused = paused; r.engine != nil {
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
	if !r.files.standby.IsZero() {
		return time.Since(r.files.standby)
	}
	if r.engine == nil {
		return 0
	}
	return r.engine.IdleFor()
}

// report logs what has changed within the engine, which does not say so itself.
func (r *runner) report() { r.update(func() {}) }

// Package launcher runs maps on Kafka messages as they arrive.
//
// Make a Map with Func, Program or LoadMap, name it in a Watch, and give the
// watches to New. Launcher.Run then works until its context ends.
//
// A partition's stored offset never passes a message that is not processed, so
// a crash repeats work and loses none. When the outputs have a -TID, they
// commit in one transaction with the offsets, and each is visible exactly once.
// Launchers with the same -GID share the partitions and stand in for each other.
package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/wait"
)

// ErrUnknownWatch is what Pause and the other methods that name a watch wrap when no watch has the given name.
var ErrUnknownWatch = errors.New("no such watch")

// These say how often the watches' states are checked, for the log and for UntilIdle. Waking up is most of what an idle
// launcher costs, so it checks less often while every watch is steady.
const (
	checkInterval       = 200 * time.Millisecond
	steadyCheckInterval = time.Second
)

// Options holds what all watches of a launcher share. The zero value is ready.
type Options struct {
	// Log gets a line for each change of state. The default is slog.Default().
	Log *slog.Logger
	// Stdout takes the outputs that maps send there, and Stderr what their
	// programs print. The defaults are the process's own.
	Stdout, Stderr io.Writer
	// UntilIdle, if set, ends Run once everything is processed and nothing has
	// come for this long. A watch then also fails if it cannot start, where it
	// would otherwise wait for its broker.
	UntilIdle time.Duration
}

// Launcher runs watches. Its methods are safe for concurrent use.
type Launcher struct {
	options Options
	// The context wanted ends when Run begins to stop. The context alive ends when Abort is called.
	wanted, alive context.Context
	stop, abort   context.CancelFunc
	ended         wait.Signal // a watch has ended

	changing sync.Mutex // held while watches are started or stopped
	running  bool
	used     bool

	replaying sync.Mutex // so that the second of two requests sees what the first has done

	common card.Store // of the triggers

	mu      sync.Mutex
	runners []*runner
	records map[string]watchRecord // by name
}

// watchRecord is what a launcher remembers of a watch through reloads.
type watchRecord struct {
	added     time.Time
	skippedTo []string
}

// New checks the watches and returns a launcher for them. It reaches no broker.
func New(options Options, watches ...Watch) (*Launcher, error) {
	if err := checkAll(watches); err != nil {
		return nil, err
	}
	options.Log = cmp.Or(options.Log, slog.Default())
	options.Stdout = program.Shared(cmp.Or[io.Writer](options.Stdout, os.Stdout))
	options.Stderr = program.Shared(cmp.Or[io.Writer](options.Stderr, os.Stderr))
	l := &Launcher{options: options, ended: wait.NewSignal()}
	l.alive, l.abort = context.WithCancel(context.Background())
	l.wanted, l.stop = context.WithCancel(l.alive)
	var runners []*runner
	for _, w := range watches {
		runners = append(runners, l.newRunner(w))
	}
	l.replace(runners, nil)
	return l, nil
}

// Run works until ctx ends, then lets running events finish, commits them and
// leaves the groups, each watch within its ShutdownTimeout.
//
// Watches wait out outages. One that waiting cannot help, such as one that is
// denied its topic, stops and leaves the others running; Run returns when none
// is left. The error is that of every watch that failed or could not finish.
// A launcher runs once.
func (l *Launcher) Run(ctx context.Context) error {
	if err := l.begin(); err != nil {
		return err
	}
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	for ctx.Err() == nil && l.alive.Err() == nil && !l.finished() {
		select {
		case <-ctx.Done():
		case <-l.alive.Done():
		case <-l.ended:
		case <-ticker.C:
		}
		interval := steadyCheckInterval
		for _, r := range l.current() {
			r.report()
			if l.options.UntilIdle > 0 || !r.steady() {
				interval = checkInterval
			}
		}
		ticker.Reset(interval)
	}
	return l.end()
}

// Abort makes Run return at once. Running events are cancelled, and work that
// is not committed is left for the next start.
func (l *Launcher) Abort() { l.abort() }

func (l *Launcher) begin() error {
	l.changing.Lock()
	defer l.changing.Unlock()
	if l.used {
		return errors.New("this launcher has been run already")
	}
	l.used, l.running = true, true
	for _, r := range l.current() {
		r.start()
	}
	return nil
}

func (l *Launcher) end() error {
	// Ask the watches to stop before taking the lock, because a reload may hold it until a slow watch has stopped.
	l.stop()
	for _, r := range l.current() {
		r.askToStop()
	}
	l.changing.Lock()
	defer l.changing.Unlock()
	l.running = false
	defer l.common.Close() // it holds nothing that is written
	return stopAll(l.current())
}

func stopAll(runners []*runner) error {
	for _, r := range runners {
		r.askToStop()
	}
	var errs []error
	for _, r := range runners {
		errs = append(errs, r.wait())
	}
	return errors.Join(errs...)
}

// finished reports whether every watch has ended, or has been idle for long enough.
func (l *Launcher) finished() bool {
	if !l.changing.TryLock() {
		return false // a reload is about to start some
	}
	defer l.changing.Unlock()
	for _, r := range l.current() {
		if !r.hasEnded() && (l.options.UntilIdle <= 0 || r.idleFor() < l.options.UntilIdle) {
			return false
		}
	}
	return true
}

// Pause keeps the named watch, or with "" every watch, from starting events.
// Running ones finish and commit, and the watch keeps its partitions.
func (l *Launcher) Pause(watch string) error { return l.setPaused(watch, true) }

// Resume undoes Pause.
func (l *Launcher) Resume(watch string) error { return l.setPaused(watch, false) }

func (l *Launcher) setPaused(watch string, paused bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := watch == ""
	for _, r := range l.runners {
		if watch == "" || watch == r.watch.Name {
			r.setPaused(paused)
			found = true
		}
	}
	if !found {
		return unknownWatch(watch, l.runners)
	}
	return nil
}

func (l *Launcher) runnerOf(watch string) (*runner, error) {
	runners := l.current()
	for _, r := range runners {
		if r.watch.Name == watch {
			return r, nil
		}
	}
	return nil, unknownWatch(watch, runners)
}

func unknownWatch(watch string, runners []*runner) error {
	var names []string
	for _, r := range runners {
		names = append(names, r.watch.Name)
	}
	err := fault.Default(fault.Usage, fmt.Errorf("%w: %q", ErrUnknownWatch, watch))
	return fault.Hint(err, "the watches are %s", strings.Join(names, ", "))
}

func (l *Launcher) current() []*runner {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.runners
}

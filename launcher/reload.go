package launcher

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// trialTime is the longest that brokers which are away can hold up a reload.
const trialTime = 5 * time.Second

// Reload makes the given watches the launcher's. One that is unchanged runs on
// undisturbed; the others are stopped as Run stops them, and started anew, as
// are those that had failed. A paused watch stays paused.
//
// New maps and offset files are first opened on trial, so that a mistake such
// as a broken look-up file stops no watch. If Reload returns an error, it has
// changed nothing.
//
// A map from LoadMap is unchanged if its files, its overrides and the resources
// that it names are. Any other is unchanged only if it is the same *Map.
func (l *Launcher) Reload(watches ...Watch) error {
	if err := checkAll(watches); err != nil {
		return err
	}
	l.changing.Lock()
	defer l.changing.Unlock()
	if l.running {
		if err := l.try(watches); err != nil {
			return err
		}
	}
	if l.wanted.Err() != nil {
		return errors.New("the launcher has stopped")
	}
	leaving := slices.Clone(l.current())
	var next, fresh []*runner
	for _, w := range watches {
		i := slices.IndexFunc(leaving, func(r *runner) bool { return !r.hasEnded() && r.watch.same(w.withDefaults()) })
		if i >= 0 {
			next, leaving = append(next, leaving[i]), slices.Delete(leaving, i, i+1)
		} else {
			r := l.newRunner(w)
			next, fresh = append(next, r), append(fresh, r)
		}
	}
	if l.running {
		_ = stopAll(leaving) // each has logged its error, and its successor takes over its work
	}
	l.replace(next, fresh)
	if l.running {
		for _, r := range fresh {
			r.start()
		}
	}
	l.options.Log.Info("reloaded", "unchanged", len(next)-len(fresh), "started", len(fresh), "stopped", len(leaving))
	return nil
}

func (l *Launcher) replace(next, fresh []*runner) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range fresh {
		for _, old := range l.runners {
			if old.watch.Name == r.watch.Name {
				r.succeed(old)
			}
		}
	}
	l.runners = next
}

// try opens and closes what the watches have that is new.
func (l *Launcher) try(watches []Watch) error {
	ctx, cancel := context.WithTimeout(l.wanted, trialTime)
	defer cancel()
	current := l.current()
	for _, w := range watches {
		var err error
		if w.OffsetFile != "" && !slices.ContainsFunc(current, func(r *runner) bool { return sameFile(r.watch.OffsetFile, w.OffsetFile) }) {
			err = tryOffsetFile(w.OffsetFile)
		}
		if err == nil && !slices.ContainsFunc(current, func(r *runner) bool { return r.watch.Map.same(w.Map) }) {
			err = w.Map.try(ctx)
		}
		if err != nil {
			return fmt.Errorf("watch %s: %w", w.Name, err)
		}
	}
	return nil
}

func tryOffsetFile(path string) error {
	file, err := adapter.OpenFileStore(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// try reports what would stop a watch from opening m, which none may be running.
func (m *Map) try(ctx context.Context) error {
	pool := work.NewPool(nil)
	defer pool.Close()
	if _, err := pool.Cluster(m.input.Connection); err != nil {
		return err
	}
	defer m.resetOutputs()
	for _, output := range m.outputs {
		// Taking over the -TID would fence the watch that is still running.
		output.Delivery.TransactionalID, output.Delivery.Idempotent = "", false
		if _, err := pool.Target(output); err != nil {
			return err
		}
	}
	opened, err := m.open(ctx, environment{pool: pool, log: slog.New(slog.DiscardHandler)})
	switch {
	case err == nil:
		return opened.Close()
	case fault.Classify(err) == fault.Wait, ctx.Err() != nil && errors.Is(err, ctx.Err()):
		return nil // the watch will wait for its end
	}
	return err
}

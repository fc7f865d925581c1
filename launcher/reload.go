package launcher

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/burst"
)

// trialPatience is how long a reload waits for a broker that does not answer.
const trialPatience = 5 * time.Second

// Reload makes the given watches the launcher's. One that is unchanged runs on
// undisturbed; the others are stopped as Run stops them, and started anew, as
// are those that had failed. A paused watch stays paused.
//
// New maps and offset files are first opened on trial, so that a mistake such
// as a broken look-up file stops no watch. If Reload returns an error, it has
// changed nothing. The trial reads each look-up table to its end, but waits at
// most 5 s for a broker that is away.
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
			next = append(next, leaving[i])
			leaving = slices.Delete(leaving, i, i+1)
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
	records := map[string]watchRecord{}
	for _, r := range next {
		record, known := l.records[r.watch.Name]
		if !known {
			record.added = time.Now()
		}
		records[r.watch.Name] = record
	}
	l.runners, l.records = next, records
}

// try opens and closes what the watches have that is new. It tries all maps at
// once, so that their waits for a broker do not add up.
func (l *Launcher) try(watches []Watch) error {
	current := l.current()
	var feeds []card.Feed
	for _, r := range current {
		feeds = append(feeds, r.feed)
	}
	errs := make([]error, len(watches))
	var trying sync.WaitGroup
	for i, w := range watches {
		errs[i] = w.newFeed().Try(feeds)
		if errs[i] == nil && !slices.ContainsFunc(current, func(r *runner) bool { return r.watch.Map.same(w.Map) }) {
			trying.Go(func() { errs[i] = l.tryMap(w) })
		}
	}
	trying.Wait()
	for i, err := range errs {
		if err != nil {
			return fmt.Errorf("watch %s: %w", watches[i].Name, err)
		}
	}
	return nil
}

// tryMap reports what would stop w from opening its map. An outage would not: the watch waits for its end.
func (l *Launcher) tryMap(w Watch) error {
	unchecked, err := burst.Try(l.wanted, w.loaded(), &card.Env{Name: w.Name, Watch: true}, trialPatience)
	if err != nil || l.wanted.Err() != nil {
		return err
	}
	for _, outage := range unchecked {
		l.options.Log.Warn("the reload could not check all of a map", "watch", w.Name, "reason", fault.Describe(outage))
	}
	return nil
}

package burst

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/lookup"
)

// Validate makes the checks of Open that need no connection, and changes no
// file. It reads the look-up tables that are files. Warnings go to the log of env, which it uses up.
func Validate(ctx context.Context, m *mapping.Map, env *card.Env) error {
	env.Purpose = card.Validation
	err := m.CheckRun()
	if env.Watch || m.CheckWatch() == nil {
		err = nil // a map that only a watch can run is sound
	}
	if err == nil {
		err = Prepare(m, env)
	}
	for _, c := range checks(m, env) {
		if err == nil {
			err = card.About(c.part, c.run(ctx, func() {}))
		}
	}
	if err := cmp.Or(err, env.Close()); err != nil {
		return fmt.Errorf("%s: %w", m.Path, err)
	}
	return nil
}

// Try returns the mistake that would make Open fail, if there is one. It changes
// nothing, and uses env up. It reads each look-up table to its end, however long
// that takes, but gives up on a card or call that is unavailable or makes no
// progress for patience, and lists those as unchecked. They are all tried at
// once, so that an outage of one neither hides another's mistake nor adds to its wait.
func Try(ctx context.Context, m *mapping.Map, env *card.Env, patience time.Duration) (unchecked []error, err error) {
	env.Purpose = card.Trial
	defer env.Close() // nothing was written
	if err := Prepare(m, env); err != nil {
		return nil, err
	}
	all := checks(m, env)
	results := make([]error, len(all))
	var trying sync.WaitGroup
	for i, c := range all {
		trying.Go(func() { results[i] = card.About(c.part, whileProgressing(ctx, patience, c.run)) })
	}
	trying.Wait()
	for _, result := range results {
		if fault.Classify(result) == fault.Wait {
			unchecked = append(unchecked, result)
		} else {
			err = cmp.Or(err, result)
		}
	}
	return unchecked, err
}

// check looks at one part of a map, and calls progress whenever it has read something.
type check struct {
	part fmt.Stringer
	run  func(ctx context.Context, progress func()) error
}

func checks(m *mapping.Map, env *card.Env) (all []check) {
	for part, c := range m.Deck(env.Watch).Cards() {
		all = append(all, check{part, func(ctx context.Context, _ func()) error { return c.Check(ctx, env) }})
	}
	for _, in := range m.Lookups() {
		if in.Traits().Reads != "" || !env.Offline() {
			all = append(all, check{in, func(ctx context.Context, progress func()) error { return lookup.Try(ctx, env, in, progress) }})
		}
	}
	return all
}

// whileProgressing cancels step once it has not called progress for patience.
// That counts as an outage, as does the end of ctx.
func whileProgressing(ctx context.Context, patience time.Duration, step func(ctx context.Context, progress func()) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(patience, cancel)
	defer stalled.Stop()
	err := step(ctx, func() { stalled.Reset(patience) })
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return fault.Mark(fault.Wait, fmt.Errorf("no answer for %s", patience))
	}
	return err
}

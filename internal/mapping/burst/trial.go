package burst

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kafka-adapter/commands"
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
		if err != nil {
			break
		}
		err = card.About(c.part, c.run(ctx, func() {}))
		if _, missing := errors.AsType[*commands.MissingError](err); missing {
			err = nil // the map's loader has heard of it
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
	results, err := TryEach(ctx, m, env, patience)
	for _, result := range results {
		if fault.Classify(result.Err) == fault.Wait {
			unchecked = append(unchecked, result.Err)
		} else {
			err = cmp.Or(err, result.Err)
		}
	}
	return unchecked, err
}

// Result is what was found of one card or call. Its Err names the Part.
type Result struct {
	Part string
	Err  error
}

// TryEach is Try with a Result for each card and call. The error is a mistake of the map as a whole.
func TryEach(ctx context.Context, m *mapping.Map, env *card.Env, patience time.Duration) ([]Result, error) {
	env.Purpose = card.Trial
	defer env.Close() // nothing was written
	if err := Prepare(m, env); err != nil {
		return nil, err
	}
	all := checks(m, env)
	results := make([]Result, len(all))
	var trying sync.WaitGroup
	for i, c := range all {
		trying.Go(func() {
			results[i] = Result{c.part.String(), card.About(c.part, whileProgressing(ctx, patience, c.run))}
		})
	}
	trying.Wait()
	return results, nil
}

// check looks at one part of a map, and calls progress whenever it has read something.
type check struct {
	part fmt.Stringer
	run  func(ctx context.Context, progress func()) error
}

func checks(m *mapping.Map, env *card.Env) (all []check) {
	tables := map[fmt.Stringer]*mapping.InputCard{}
	for _, in := range m.Lookups() {
		if in.Traits().Reads != "" || !env.Offline() {
			tables[in.Spec] = in
		}
	}
	for part, c := range m.Deck(env.Watch).Cards() {
		all = append(all, check{part, func(ctx context.Context, progress func()) error {
			if err := c.Check(ctx, env); err != nil || tables[part] == nil {
				return err
			}
			return lookup.Try(ctx, env, tables[part], progress)
		}})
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

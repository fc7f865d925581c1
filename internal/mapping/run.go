package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
)

// RunOptions are the options of the run verb.
type RunOptions struct {
	OpenOptions
	Resources commands.Resources
	// DryRun joins no group, commits nothing, and prints what would be written to Stdout.
	DryRun bool
	// Overwrite lets a map that consumes its input replace files that are not empty.
	Overwrite bool
	// Waiting, if set, is called once for each map, before it first waits for a message.
	Waiting func()
	// Progress, if set, hears of the bytes that input 1 gives to a map that prints nothing.
	Progress func(bytes int)
}

// RunAll runs the maps of an ITX command line, one after another, until one
// fails. All are loaded first, so that a typing mistake moves no data.
func RunAll(ctx context.Context, pool *write.Pool, args []string, o RunOptions) error {
	o.OpenOptions = o.withDefaults()
	runs, err := overrides.ParseArgs(args)
	if err != nil {
		return err
	}
	loaded := make([]*Map, len(runs))
	for i, run := range runs {
		run.Set.DryRun = o.DryRun
		if loaded[i], err = load(run.Map, o.Resources, run.Set); err == nil {
			err = loaded[i].checkRun()
		}
		if err != nil {
			return audit(run, &runSummary{Started: time.Now()}, err, o.OpenOptions)
		}
	}
	for i, run := range runs {
		summary := loaded[i].newSummary(o.DryRun)
		err := loaded[i].run(ctx, pool, o, summary)
		if err != nil && len(runs) > 1 {
			err = fmt.Errorf("%s: %w", run.Map, err)
		}
		if err := audit(run, summary, err, o.OpenOptions); err != nil {
			return err
		}
	}
	return nil
}

func (m *Map) run(ctx context.Context, pool *write.Pool, o RunOptions, summary *runSummary) error {
	var tracker writers.Tracker
	defer tracker.Close()
	files, err := m.lockFolder(ctx, o, &tracker)
	if err != nil {
		return err
	}
	if files != nil {
		defer func() { _ = files.Unlock() }() // the lock ends with the process in any case
	}
	guard, err := m.guardFiles(o)
	if err != nil {
		return err
	}
	r, err := m.open(ctx, pool, o.OpenOptions, o.DryRun)
	if err != nil {
		return err
	}
	r.guard = guard
	for i := range r.tables {
		summary.Inputs[1+i].traffic = r.tables[i].Load().tally
	}
	j := newJob(r, o, summary)
	if files != nil {
		err = j.runFolder(ctx, files)
	} else {
		err = j.run(ctx)
	}
	if closeErr := cmp.Or(j.close(), r.Close()); err == nil {
		err = closeErr
	}
	if fromCommit(err) || !errors.Is(err, context.Canceled) {
		return err
	}
	if summary.Bursts+summary.SetAside == 0 {
		return fault.New(fault.Interrupted, "interrupted: nothing was committed")
	}
	return fault.New(fault.Interrupted, "interrupted, with %s committed", suggest.Count(summary.Bursts, "burst"))
}

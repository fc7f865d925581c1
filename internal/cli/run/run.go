// Package run is the run verb: it runs the maps of an ITX command line, each to the end of its input.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/rehearsal"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/work"
)

// Options are the options of the verb.
type Options struct {
	// A nil writer or log discards.
	Log            *slog.Logger
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Resources commands.Resources
	// DryRun joins no group, commits nothing, and prints what would be written to Stdout.
	DryRun bool
	// Trace, in a dry run, prints each step of the rules to Stderr.
	Trace bool
	// Overwrite lets a map that consumes its input replace files that are not empty.
	Overwrite bool
	// Waiting, if set, is called once for each map, before it first waits for a message.
	Waiting func()
	// Progress, if set, hears of the bytes that input 1 gives to a map that prints nothing.
	Progress func(bytes int)
}

// All runs the maps one after another, until one fails. All are loaded first, so that a typing mistake moves no data.
func All(ctx context.Context, args []string, o Options) error {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Stderr = cmp.Or(o.Stderr, io.Discard)
	runs, err := overrides.ParseArgs(args)
	if err != nil {
		return err
	}
	loaded := make([]*mapping.Map, len(runs))
	observers := make([]*rules.Observer, len(runs))
	for i, run := range runs {
		run.Set.DryRun = o.DryRun
		if o.DryRun {
			observers[i] = new(rules.Observer)
		}
		loaded[i], err = mapping.LoadSet(run.Map, mapping.LoadOptions{Resources: o.Resources, Observer: observers[i]}, run.Set)
		if err == nil {
			err = loaded[i].CheckRun()
		}
		if err != nil {
			return writeSummary(run, &summary{Started: time.Now()}, err, o)
		}
	}
	for i, run := range runs {
		s := newSummary(loaded[i], o.DryRun)
		err := one(ctx, loaded[i], observers[i], o, s)
		if err != nil && len(runs) > 1 {
			err = fmt.Errorf("%s: %w", run.Map, err)
		}
		if err := writeSummary(run, s, err, o); err != nil {
			return err
		}
	}
	return nil
}

func one(ctx context.Context, m *mapping.Map, observer *rules.Observer, o Options, s *summary) error {
	env := &card.Env{Log: o.Log, Stdin: o.Stdin, Stdout: o.Stdout, Stderr: o.Stderr, Name: filepath.Base(m.Path), Overwrite: o.Overwrite}
	if o.DryRun {
		env.Purpose = card.DryRun
	}
	j, err := openJob(ctx, m, env, s)
	if err != nil {
		return err
	}
	j.waiting = o.Waiting
	if o.DryRun {
		j.preview = newPreview(env.Stdout)
		j.startTrace(observer, o.Trace)
		defer warnOfUnmet(env, observer)
	} else if m.Logic != mapping.ByProgram && !env.Deck.Any(func(t card.Traits) bool { return t.Prints }) {
		j.progress = o.Progress
	}
	err = cmp.Or(j.trace.conceal(j.run(ctx)), j.close())
	if s.Duplicates > 0 {
		o.Log.Info("passed over duplicates", "count", s.Duplicates)
	}
	if card.FromCommit(err) || !errors.Is(err, context.Canceled) {
		return err
	}
	if s.Bursts+s.SetAside == 0 {
		return fault.New(fault.Interrupted, "interrupted: nothing was committed")
	}
	return fault.New(fault.Interrupted, "interrupted, with %s committed", suggest.Count(s.Bursts, "burst"))
}

// Rehearse runs a map as under map scope, and stops at the first burst that fails. It commits nothing, and
// gives what would be written to visit, with the index of its output card, or -1 for a PUT. It uses env up.
func Rehearse(ctx context.Context, m *mapping.Map, env *card.Env, visit func(output int, w *rehearsal.Write) error) (err error) {
	j, err := openJob(ctx, m, env, newSummary(m, true))
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, j.close()) }()
	if err := j.openInput(ctx); err != nil {
		return err
	}
	var unit work.Unit
	defer unit.Rollback()
	if err := j.each(ctx, func(ctx context.Context, e burst.Event) error { return j.attempt(ctx, &unit, e) }); err != nil {
		return err
	}
	if err := j.runner.Finish(&unit); err != nil {
		return err
	}
	return new(rehearsal.Recorder).Drain(&unit, func(w *rehearsal.Write) error {
		return visit(j.outputOf(w.Route), w)
	})
}

package run

import (
	"cmp"
	"context"
	"errors"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/work"
)

// job is one run of a map: it reads input 1 to its end. Its scope decides when the bursts commit.
type job struct {
	m       *mapping.Map
	env     *card.Env
	runner  *burst.Runner
	burst   *burst.Burst
	summary *summary

	waiting  func()
	progress func(bytes int)
	reported int64    // bytes that progress has heard of
	preview  *preview // in a dry run
	trace    *trace   // in a dry run of rules

	events     burst.Events
	reader     card.Reader   // input 1, if its progress commits
	unpacker   card.Unpacker // the same, if its events are files
	errors     engine.SetAsider
	dispenses  bool // errors never declines
	closeInput func() error
	scoped     *burstScope // nil unless the engine runs the bursts

	built    []bool // for each output, whether a burst has given it something
	consumed bool   // since the last commit, a GET has taken messages whose offsets will commit
	files    int    // that PUT has replaced since the last commit
}

// openJob opens all but input 1. If it fails, env is closed.
func openJob(ctx context.Context, m *mapping.Map, env *card.Env, s *summary) (*job, error) {
	err := burst.Prepare(m, env)
	if err == nil {
		err = env.Retrying(ctx, env.Deck.Retry, func() error { return burst.Elect(ctx, env) })
	}
	if locker, ok := m.First().Card.(card.Locker); ok && err == nil {
		err = env.Retrying(ctx, m.First().Retry, func() error { return locker.Lock(ctx, env) })
		err = card.About(m.First(), err)
	}
	var runner *burst.Runner
	if err == nil {
		runner, err = burst.Open(ctx, m, env)
	}
	if err != nil {
		return nil, errors.Join(err, env.Close())
	}
	for i := range m.Lookups() {
		s.Inputs[1+i].Traffic = runner.Tables.Traffic(i)
	}
	return &job{m: m, env: env, runner: runner, burst: runner.NewBurst(), summary: s, built: make([]bool, len(m.Outputs)+1)}, nil
}

func (j *job) run(ctx context.Context) error {
	first := j.m.First()
	// An input that is one burst needs no engine. Each file of a folder commits by itself, whatever the scope.
	if first.Traits().Unpacks || j.m.Scope == overrides.BurstScope && first.Card != nil && !first.Integral && !j.commitsWhole() {
		j.scoped = &burstScope{job: j}
	}
	err := j.env.Retrying(ctx, j.env.Deck.Retry, func() error {
		_, err := j.runner.LoadState(ctx) // a run that loses its place is fenced at its next commit
		return err
	})
	if err != nil {
		return err
	}
	if err := j.openInput(ctx); err != nil {
		return err
	}
	if j.scoped != nil {
		err = j.scoped.run(ctx)
	} else {
		err = (&mapScope{job: j}).run(ctx)
	}
	if j.reader != nil {
		err = j.reader.Conclude(err, j.summary.SetAside)
	}
	if first.Traits().Endless && !card.FromCommit(err) && ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil // that is how an endless input ends
	}
	return err
}

// commitsWhole reports whether input 1 is a single file whose records hold only if its end does, as the sets of an interchange do.
func (j *job) commitsWhole() bool {
	first := j.m.First()
	_, single := first.Card.(card.Opener)
	_, readable := first.Card.(card.Readable)
	return single && !readable && !first.HasMessages() && first.Format.Several
}

// each is the one loop of the verb. It reads input 1 to its end, and then checks that no card had nothing.
func (j *job) each(ctx context.Context, process func(context.Context, burst.Event) error) error {
	for ctx.Err() == nil {
		j.burst.State.Reset()
		e, err := j.events.Next(ctx, &j.burst.State.Arena)
		switch {
		case card.FromCommit(err):
			return err
		case errors.Is(err, io.EOF):
			return j.checkCounts()
		case err != nil:
			return card.About(j.m.First(), err)
		}
		if err := process(ctx, e); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// attempt runs one burst into u, and counts there what it built.
func (j *job) attempt(ctx context.Context, u *work.Unit, e burst.Event) error {
	if j.progress != nil {
		j.progress(int(j.read().Bytes - j.reported))
		j.reported = j.read().Bytes
	}
	b := j.burst
	err := j.env.Retrying(ctx, j.programRetry, func() error { return b.Run(ctx, u, e) })
	err = j.trace.end(b, err)
	if err == nil {
		j.summary.countsOf(u).addBursts(b)
		for i, tally := range b.Tally {
			j.built[i] = j.built[i] || tally.Messages > 0
		}
		j.consumed = j.consumed || b.Consumed
		j.files += b.NewFiles
		return nil
	}
	// A GET rewinds only as a whole, and earlier bursts have used it too.
	if j.dispenses && fault.IsData(err) && b.Consumed && (j.consumed || j.m.Scope == overrides.MapScope) {
		return fault.Mark(fault.NeedsPerson,
			fault.Hint(err, "the burst cannot be set aside, as its GET has taken messages; use scope: burst, without -LMM"))
	}
	return err
}

// programRetry is the Rn:s of a burst. Only a program's outages are tried again.
func (j *job) programRetry(err error) overrides.Retry {
	if j.m.Logic != mapping.ByProgram {
		return overrides.Retry{}
	}
	return j.env.Deck.Retry(err)
}

// SetAside implements engine.SetAsider.
func (j *job) SetAside(u *work.Unit, messages []header.Message, cause error, attempts int) error {
	if err := j.runner.SetAside(j.errors, u, messages, cause, attempts); err != nil {
		return err
	}
	j.summary.countsOf(u).setAside += int64(len(messages))
	return nil
}

// read is the tally of input 1.
func (j *job) read() *card.Traffic {
	if len(j.summary.Inputs) == 0 {
		return new(card.Traffic)
	}
	return &j.summary.Inputs[0].Traffic
}

// checkCounts warns of a card that had nothing, before the last commit.
func (j *job) checkCounts() error {
	if first := j.m.First(); first.Card != nil && j.read().Messages == 0 {
		if err := j.env.NoData(first.Spec); err != nil {
			return card.About(first, err)
		}
	}
	for i, out := range j.m.Outputs {
		if j.built[i] {
			continue
		}
		if err := j.env.NoData(out.Spec); err != nil {
			return card.About(out, err)
		}
	}
	return nil
}

func (j *job) close() (err error) {
	if j.closeInput != nil {
		err = fault.Default(fault.SourceDown, j.closeInput())
	}
	return cmp.Or(err, j.runner.Close(), j.env.Close())
}

package burst

import (
	"context"
	"errors"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/lookup"
	"kafka-adapter/internal/work"
)

// AtTime is Burst for a message that stands for a time. It runs the map over all of input 1, as under map scope. If it fails, roll u back.
func (r *Runner) AtTime(ctx context.Context, u *work.Unit, timer card.Timer, m *header.Message) (err error) {
	occasion, err := r.occasion(timer, m)
	if err != nil {
		return err
	}
	r.Env.SetOccasion(occasion)
	tables, err := lookup.Open(ctx, r.Env, r.Map.Lookups())
	if err != nil {
		return errors.Join(err, tables.Close())
	}
	run := &timedRun{Runner: r, unit: u, tables: tables, burst: r.newBurst(tables), timer: timer, built: make([]bool, len(r.Map.Outputs))}
	run.burst.Replay = occasion.Replay
	run.refusals = refusalsOf(r.Env)
	run.parts = u.Divide(run.refused)
	// Whichever message a record stems from, the outputs' notes are of the time.
	u.File = partitionOf(m)
	err = run.build(ctx)
	u.File = work.Partition{}
	if err == nil {
		err = run.checkCounts()
	}
	if err == nil {
		r.Declare(u)
		err = r.Finish(u)
	}
	if err != nil {
		run.Settle(false)
		return run.explain(err)
	}
	if run.progress != nil {
		u.Enlist(run.progress)
	}
	u.Follow(run)
	timer.Built(u)
	return nil
}

// occasion returns the time that m stands for. A table may have committed it since the timer began.
func (r *Runner) occasion(timer card.Timer, m *header.Message) (occasion card.Occasion, err error) {
	occasion = timer.Occasion(m)
	if r.replayer != nil && !occasion.Replay {
		occasion.Replay, err = r.replayer.Replayed(m)
	}
	return occasion, err
}

// CheckSkip refuses to give up a time that a table has committed, since the next run covers its span too.
func (r *Runner) CheckSkip(timer card.Timer, m *header.Message) error {
	occasion, err := r.occasion(timer, m)
	if err != nil || !occasion.Replay {
		return err
	}
	return fault.Refuse("the table has the rows of this time already, and the next run would add them again",
		"fix what keeps the time from the other outputs, and retry it")
}

// timedRun is the run for one time.
type timedRun struct {
	*Runner
	unit   *work.Unit
	tables *lookup.Tables
	burst  *Burst
	timer  card.Timer
	files  int // that PUT has replaced

	hadInput bool
	built    []bool // for each output, whether it has had a record

	// The unit has a part for each event that could be set aside, and places names those events.
	parts    *work.Parts
	places   []card.EventPlace
	refusals *refusals

	closeInput func() error
	progress   work.Input // of input 1, if that commits
}

// Settle implements work.Follower. The input stays open until then, since its progress commits with the unit.
func (t *timedRun) Settle(bool) {
	err := t.tables.Close()
	if t.closeInput != nil {
		err = errors.Join(err, t.closeInput())
	}
	if err != nil {
		t.Env.Log.Warn("could not close the inputs cleanly", "reason", engine.Reason(err))
	}
}

func (t *timedRun) build(ctx context.Context) error {
	in := t.Map.First()
	switch source := in.Card.(type) {
	case nil:
		return t.each(ctx, Once(), nil)
	case card.Readable:
		return t.read(ctx, source)
	case card.Opener:
		content, err := source.Open(ctx, t.Env, nil)
		if err != nil {
			return card.About(in, err)
		}
		t.closeInput = content.Close
		var tally card.Traffic
		events, err := t.Records(content, &tally)
		if err != nil {
			return card.About(in, err)
		}
		err = t.each(ctx, events, nil)
		t.hadInput = tally.Messages > 0
		return err
	}
	return card.About(in, fault.Refuse("a schedule cannot read it", "leave the schedule out"))
}

func (t *timedRun) read(ctx context.Context, source card.Readable) error {
	in := t.Map.First()
	if locker, ok := source.(card.Locker); ok {
		if err := locker.Lock(ctx, t.Env); err != nil {
			return card.About(in, err)
		}
	}
	options := card.ReadOptions{Integral: in.Integral, Idle: func() error { return nil }}
	if in.Traits().Unpacks {
		options.Resumers = t.Resumers()
		options.Checkpoint = func(context.Context) error { return nil } // each file has committed already
	}
	reader, err := source.Read(ctx, t.Env, options)
	if err != nil {
		return card.About(in, err)
	}
	t.closeInput = reader.Close
	if files, ok := reader.(card.Unpacker); ok {
		return t.eachFile(ctx, reader, files)
	}
	span := newSpan(reader, t.Env.Occasion())
	var events Events = span
	if in.Integral {
		events = t.Integral(events)
	}
	asider, _ := reader.Errors()
	if err := t.each(ctx, events, asider); err != nil {
		return err
	}
	t.hadInput = len(span.ends) > 0
	t.progress = reader.Done(span.late)
	if t.replayer == nil || t.burst.Replay {
		return nil
	}
	return t.timer.Reached(ctx, span.ends, t.refusals.list())
}

// checkCounts fails the time if a card with AF had nothing. A replayed time has passed this before.
func (t *timedRun) checkCounts() error {
	if t.burst.Replay {
		return nil
	}
	if in := t.Map.First(); in.Card != nil && !t.hadInput && in.Override.FailOnWarning {
		return noData(card.About(in, t.Env.NoData(in.Spec)))
	}
	for i, out := range t.Map.Outputs {
		if !t.built[i] && out.Override.FailOnWarning {
			return noData(card.About(out, t.Env.NoData(out.Spec)))
		}
	}
	return nil
}

// noData has the time block. As an outage it could not be skipped, and a topic may never get a message for it.
func noData(err error) error {
	return fault.Mark(fault.BadData, fault.Hint(err, "supply the data, or give the time up with skip --discard"))
}

// explain keeps the engine from advising -ETP where there is no topic.
func (t *timedRun) explain(err error) error {
	if _, readable := t.Map.First().Card.(card.Readable); readable || !fault.IsData(err) || fault.HintOf(err) != "" {
		return err
	}
	if t.burst.Replay {
		return fault.Hint(err, "fix the cause; the table has this time already, so it cannot be skipped")
	}
	return fault.Hint(err, "fix the cause, or give the time up with skip --discard")
}

// run runs one burst into u.
func (t *timedRun) run(ctx context.Context, u *work.Unit, e Event) error {
	if err := t.burst.Run(ctx, u, e); err != nil {
		return err
	}
	for i := range t.built {
		t.built[i] = t.built[i] || t.burst.Tally[i].Messages > 0
	}
	return nil
}

// each builds all events into the unit. The asider may be nil.
func (t *timedRun) each(ctx context.Context, events Events, asider engine.SetAsider) error {
	salvage := Salvage{Burst: t.burst, Attempt: t.attempt}
	if asider != nil {
		salvage.Attempt = t.attemptPart
		salvage.SetAside = func(messages []header.Message, cause error) error {
			if t.burst.Consumed {
				return cause // its GET has taken messages, and rewinds only as a whole
			}
			return t.SetAside(asider, t.unit, messages, cause, 1)
		}
	}
	for ctx.Err() == nil {
		t.burst.State.Reset()
		e, err := events.Next(ctx, &t.burst.State.Arena)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return card.About(t.Map.First(), err)
		}
		if err := salvage.Process(ctx, e); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// attemptPart is attempt for an event that is set aside if the commit refuses its records.
func (t *timedRun) attemptPart(ctx context.Context, e Event) error {
	if err := t.refusalOf(e); err != nil {
		t.burst.Consumed = false // that was the event before
		return err
	}
	mark := t.unit.Mark()
	if err := t.attempt(ctx, e); err != nil || len(e.Messages) == 0 {
		return err
	}
	t.parts.Add(mark)
	t.places = append(t.places, t.placeOfEvent(e))
	return nil
}

func (t *timedRun) attempt(ctx context.Context, e Event) error {
	if err := t.run(ctx, t.unit, e); err != nil {
		return err
	}
	t.files += t.burst.NewFiles
	if t.files > MaxFiles {
		return e.Locate(ErrTooManyFiles)
	}
	return nil
}

package mapping

import (
	"context"
	"errors"
	"io"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/work"
)

// maxSetAsideWarnings is how many bursts are named one by one. The error topic has the rest.
const maxSetAsideWarnings = 10

// job is one run of a map by the run verb: it reads input 1 to its end. Its
// bursts go to the engine under burst scope, and to a plain loop under map scope.
type job struct {
	*Runner
	hooks   RunOptions
	summary *runSummary
	burst   *burst

	input      eventReader
	reader     *get.Reader // input 1, if it is on Kafka
	file       io.Closer   // input 1, if it is not
	errorTopic *write.ErrorTopic
	scoped     *burstScope // nil unless the engine runs the bursts
	preview    *preview    // in a dry run

	built    []bool // for each output, whether a burst has given it something
	consumed bool   // since the last commit, a GET has taken messages whose offsets will commit
	files    int    // that PUT has replaced since the last commit
	warnings int    // of bursts that were set aside
}

func newJob(r *Runner, o RunOptions, summary *runSummary) *job {
	j := &job{Runner: r, hooks: o, summary: summary, burst: r.newBurst(), built: make([]bool, len(r.outputs)+1)}
	if r.dryRun {
		j.preview = newPreview(r)
	}
	if r.dryRun || r.logic == byProgram || slices.ContainsFunc(r.outputs, func(out *output) bool { return out.medium == onStream }) {
		j.hooks.Progress = nil
	}
	return j
}

func (j *job) run(ctx context.Context) (err error) {
	// An input that is one burst needs no engine.
	if j.scope == overrides.BurstScope && len(j.inputs) > 0 && !j.inputs[0].integral {
		j.scoped = &burstScope{job: j}
	}
	if err := j.openInput(ctx); err != nil {
		return about(j.inputs[0], err)
	}
	if j.scoped != nil {
		err = j.scoped.run(ctx)
	} else {
		err = (&mapScope{job: j}).run(ctx)
	}
	if err == nil && j.summary.SetAside > 0 {
		j.options.Log.Warn(suggest.Count(j.summary.SetAside, "message") + " went to the error topic " + j.Input().ErrorTopic)
	}
	if j.scoped != nil && !fromCommit(err) && ctx.Err() != nil && errors.Is(err, context.Canceled) && get.Endless(j.Input()) {
		return nil // that is how an endless input ends
	}
	return err
}

// each reads input 1 to its end, and then checks that no card had nothing.
func (j *job) each(ctx context.Context, process func(context.Context, event) error) error {
	for ctx.Err() == nil {
		j.burst.state.Reset()
		before := j.read().Bytes
		e, err := j.input.next(ctx, &j.burst.state.Arena)
		switch {
		case fromCommit(err):
			return err
		case errors.Is(err, io.EOF):
			return j.checkCounts()
		case err != nil:
			return about(j.inputs[0], err)
		}
		if j.hooks.Progress != nil {
			j.hooks.Progress(int(j.read().Bytes - before))
		}
		if err := process(ctx, e); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// attempt runs one burst into u, and counts there what it built.
func (j *job) attempt(ctx context.Context, u *work.Unit, e event) error {
	err := j.retrying(ctx, j.programRetry, func() error { return j.burst.run(ctx, u, e) })
	if err == nil {
		countBurst(u, j.burst.tally)
		for i, tally := range j.burst.tally {
			j.built[i] = j.built[i] || tally.Messages > 0
		}
		j.consumed, j.files = j.consumed || j.burst.consumed, j.files+j.burst.newFiles
		return nil
	}
	// A GET rewinds only as a whole, and earlier bursts have used it too.
	if j.errorTopic != nil && fault.IsData(err) && j.burst.consumed && (j.consumed || j.scope == overrides.MapScope) {
		return fault.Mark(fault.NeedsPerson,
			fault.Hint(err, "the burst cannot be set aside, as its GET has taken messages; use scope: burst, without -LMM"))
	}
	return err
}

// SetAside implements engine.ErrorSink.
func (j *job) SetAside(u *work.Unit, messages []header.Message, cause error, attempts int) error {
	reason := fault.Describe(cause)
	if err := j.errorTopic.SetAside(u, messages, fault.New(fault.KindOf(cause), "%s", reason), attempts); err != nil {
		return j.locate(event{messages: messages}, fault.New(fault.TargetDown, "setting it aside: %w", err))
	}
	if j.warnings++; j.warnings <= maxSetAsideWarnings {
		j.options.Log.Warn(reason + "; it goes to " + j.Input().ErrorTopic)
	}
	count(u, setAsideCounter, int64(len(messages)))
	return nil
}

// read is the tally of input 1.
func (j *job) read() traffic {
	if len(j.inputs) == 0 {
		return traffic{}
	}
	return j.summary.Inputs[0].traffic
}

// checkCounts warns of a card that had nothing, before the last commit.
func (j *job) checkCounts() error {
	if len(j.inputs) > 0 && j.read().Messages == 0 {
		if err := j.noData(&j.inputs[0].card, fault.SourceDown); err != nil {
			return about(j.inputs[0], err)
		}
	}
	for i, out := range j.outputs {
		if !j.built[i] && out.failOnWarning {
			return about(out, j.noData(&out.card, fault.BadOutput))
		}
	}
	return nil
}

func (j *job) close() (err error) {
	if j.reader != nil {
		err = j.reader.Close()
	} else if j.file != nil {
		err = j.file.Close()
	}
	return fault.Default(fault.SourceDown, err)
}

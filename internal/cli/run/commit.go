package run

import (
	"cmp"
	"context"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/rehearsal"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/state"
	"kafka-adapter/internal/work"
)

// commit makes the units visible and then stores the inputs' progress, short of some unfinished
// messages. The last commit also settles the cards that no burst has touched.
func (j *job) commit(ctx context.Context, units []*work.Unit, unfinished []header.Message, last bool) error {
	// Input 1 is in no burst's unit, so that one of those can be rolled back without rewinding it.
	var done work.Input
	if j.reader != nil {
		done = j.reader.Done(unfinished)
	}
	var err error
	if j.preview != nil {
		err = j.rehearse(units, last)
	} else {
		err = j.commitWith(ctx, units, done, last)
	}
	if err == nil {
		j.consumed, j.files = false, 0
	}
	return card.CommitFailure(err)
}

func (j *job) rehearse(units []*work.Unit, last bool) error {
	for _, u := range units {
		if err := j.preview.recorder.Admit(u); err != nil {
			return cmp.Or(j.preview.flush(), err)
		}
		j.summary.countsOf(u).commit()
		if changes := state.Of(u); changes != nil {
			changes.Settle(true) // in memory, for the bursts that follow
		}
		if err := j.preview.print(u); err != nil {
			return err
		}
	}
	if last {
		return j.finishPreview()
	}
	return j.preview.flush()
}

// finishPreview shows the ends of the files, and what a replaced file holds even if it got no record.
func (j *job) finishPreview() error {
	var closing work.Unit
	defer closing.Rollback()
	if err := j.runner.Finish(&closing); err != nil {
		return err
	}
	err := j.preview.recorder.Drain(&closing, func(w *rehearsal.Write) error {
		if len(w.Data) == 0 {
			return nil
		}
		return j.preview.write(w)
	})
	return cmp.Or(fault.Default(fault.TargetDown, err), j.preview.finish())
}

func (j *job) commitWith(ctx context.Context, units []*work.Unit, done work.Input, last bool) error {
	closing := new(work.Unit)
	j.runner.Declare(closing)
	if done != nil {
		closing.Enlist(done)
	}
	if last {
		if err := j.finish(closing, units); err != nil {
			return err
		}
	}
	return j.env.Retrying(ctx, j.env.Deck.Retry, func() error { return work.Commit(ctx, append(units, closing)...) })
}

func (j *job) finish(closing *work.Unit, units []*work.Unit) error {
	hasBurst := func(u *work.Unit) bool { return j.summary.countsOf(u).bursts > 0 }
	// Every burst has needed the other inputs, so they are done only now.
	if j.summary.Bursts > 0 || slices.ContainsFunc(units, hasBurst) {
		for _, table := range j.runner.Tables.Consumed() {
			closing.Enlist(table)
		}
	}
	return j.runner.Finish(closing)
}

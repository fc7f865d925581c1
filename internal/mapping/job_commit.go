package mapping

import (
	"context"
	"errors"

	"kafka-adapter/internal/work"
)

// commitError marks the failure of a commit, which may surface from inside a read of input 1.
type commitError struct{ error }

func (e commitError) Unwrap() error { return e.error }

func fromCommit(err error) bool {
	_, is := errors.AsType[commitError](err)
	return is
}

// commit makes the units visible and then stores the inputs' offsets. The last
// commit also settles the cards that no burst has touched.
func (j *job) commit(ctx context.Context, units []*work.Unit, last bool) error {
	counts := j.summary.sumCounters(units)
	var err error
	if j.dryRun {
		err = j.preview.print(units)
	} else {
		err = j.commitWithInputs(ctx, units, last, j.summary.Bursts+counts[burstCounter] > 0)
	}
	if err != nil {
		return commitError{err}
	}
	j.summary.add(counts)
	j.consumed, j.files = false, 0
	return nil
}

func (j *job) commitWithInputs(ctx context.Context, units []*work.Unit, last, hadBurst bool) error {
	// Input 1 is in no burst's unit, so that one of those can be rolled back without rewinding it.
	closing := new(work.Unit)
	j.declareOutputs(closing)
	if j.reader != nil {
		closing.Enlist(j.reader)
	}
	// Every burst has needed the other inputs, so they are done only now.
	if last && hadBurst {
		for _, reader := range j.tableReaders() {
			closing.Enlist(reader)
		}
	}
	for i, out := range j.outputs {
		// An earlier run's file must not pass for this one's.
		if last && out.medium == inFile && !out.appends && !out.rolls() {
			if err := closing.Write(j.destinations[i].file, work.Partition{}, nil); err != nil {
				return about(out, err)
			}
		}
	}
	return j.retrying(ctx, j.retryFor, func() error { return work.Commit(ctx, append(units, closing)...) })
}

package mapping

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/work"
)

// commitGrace is how long a commit may go on after an interrupt. Stopping one
// half way would leave outputs sent and their inputs unread.
const commitGrace = 10 * time.Second

// commitError marks the failure of a commit, which may surface from inside a
// read of input 1. The backlog is empty after it.
type commitError struct{ error }

func (e commitError) Unwrap() error { return e.error }

func fromCommit(err error) bool {
	_, is := errors.AsType[commitError](err)
	return is
}

// commit makes the backlog visible and then stores the inputs' offsets. The
// last commit also settles the cards that no burst has touched.
func (s *session) commit(ctx context.Context, last bool) error {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	var stopped error // why the run ends after this commit
	for {
		err := s.commitOnce(ctx, last && stopped == nil)
		if err == nil {
			s.account()
			break
		}
		failure, _ := errors.AsType[*work.WriteError](err)
		refused := slices.DeleteFunc(slices.Clone(s.pending), func(p *piece) bool { return failure == nil || failure.Refused[&p.unit] == nil })
		if len(refused) == 0 || s.scope == overrides.MapScope {
			stopped = cmp.Or(s.giveUp(err, len(refused) > 0), stopped)
			break
		}
		for _, p := range refused {
			if err := s.removeRefused(ctx, slices.Index(s.pending, p), failure, failure.Refused[&p.unit]); err != nil {
				stopped = err
				break
			}
		}
	}
	if stopped != nil {
		return commitError{stopped}
	}
	if last && s.summary.SetAside > 0 {
		s.options.Log.Warn(count(s.summary.SetAside, "message") + " went to the error topic " + s.Input().ErrorTopic)
	}
	return nil
}

func (s *session) commitOnce(ctx context.Context, last bool) error {
	units := make([]*work.Unit, 0, len(s.pending)+1)
	for _, p := range s.pending {
		units = append(units, &p.unit)
	}
	if s.dryRun {
		return s.preview.print(units)
	}
	if err := s.prepareClosing(last); err != nil {
		return err
	}
	return s.retryingAnyCard(ctx, func() error { return work.Commit(ctx, append(units, &s.closing)...) })
}

// prepareClosing fills the unit that ends each commit. Input 1 is in no other,
// so that one burst can be rolled back without rewinding it.
func (s *session) prepareClosing(last bool) error {
	s.declareOutputs(&s.closing)
	if s.source != nil {
		s.closing.Enlist(s.source)
	}
	if !last {
		return nil
	}
	// Every burst has needed the other inputs, so they are done only now, and only if there was a burst.
	if s.summary.Bursts > 0 || slices.ContainsFunc(s.pending, func(p *piece) bool { return p.bursts > 0 }) {
		for _, source := range s.tableReaders() {
			s.closing.Enlist(source)
		}
	}
	// An earlier run's file must not pass for this one's.
	for i, out := range s.outputs {
		if out.medium == inFile && !out.appends {
			if err := s.closing.Write(s.destinations[i].file, nil); err != nil {
				return about(out, err)
			}
		}
	}
	return nil
}

// removeRefused takes a burst whose output the broker has refused out of the
// backlog. With an error topic the rest go on. Without one the run ends there,
// as it would have if each burst had had its own commit.
func (s *session) removeRefused(ctx context.Context, index int, failure *work.WriteError, cause error) error {
	guilty, later := s.pending[index], slices.Clone(s.pending[index+1:])
	s.pending = s.pending[:index+1]
	s.drop(index)
	err := s.locate(guilty.event, cause)
	switch {
	case s.errorTarget == nil || guilty.setAside > 0:
		s.takeBack(guilty.event.messages)
	case failure.Stored+failure.Unknown > 0:
		// Running its messages again one by one might send some outputs twice.
		err = s.setAside(guilty.event.messages, err)
	default:
		err = s.isolate(ctx, guilty.event, err)
	}
	kept := len(s.pending)
	s.pending = append(s.pending, later...)
	if err != nil {
		for _, p := range later {
			s.takeBack(p.event.messages)
		}
		s.drop(kept)
	}
	return err
}

// giveUp rolls back a failed commit, and returns nil if the run can go on all the same.
func (s *session) giveUp(err error, refused bool) error {
	s.rollback()
	switch {
	case errors.Is(err, work.ErrRebalanced) && endless(s.Input()):
		s.options.Log.Warn("the group has moved partitions to another member, which will repeat the uncommitted bursts")
		return nil
	case refused && s.errorTarget != nil:
		err = fault.Hint(err, "under map scope a refusal at commit fails the whole map; with scope: burst that message would go to -ETP")
	}
	return err
}

// rollback drops the backlog and rewinds the inputs.
func (s *session) rollback() {
	s.drop(0)
	s.closing.Rollback()
}

func (s *session) account() {
	for _, p := range s.pending {
		for i := range s.outputs {
			s.summary.Outputs[i].merge(p.tally[i])
		}
		s.summary.Puts.merge(p.tally[len(s.outputs)])
		s.summary.Bursts += p.bursts
		s.summary.SetAside += p.setAside
	}
	s.recycle()
}

// withGrace returns a context that ends commitGrace after ctx does.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	graceful, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = sleep(graceful, commitGrace) // it ends early only once cancel has been called
		cancel()
	})
	return graceful, func() {
		stop()
		cancel()
	}
}

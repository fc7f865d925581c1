package card

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/wait"
)

// Retrying calls try until it meets no outage, as often as the Rn:s for its error allows.
func (e *Env) Retrying(ctx context.Context, retryFor func(error) overrides.Retry, try func() error) error {
	attempt := 0
	return wait.Retry(ctx, try, func(err error) (time.Duration, bool) {
		// A commit has had its own attempts.
		if fault.Classify(err) != fault.Wait || FromCommit(err) {
			return 0, false
		}
		attempt++
		retry := retryFor(err)
		if attempt >= retry.Attempts {
			return 0, false
		}
		e.Log.Warn(fmt.Sprintf("attempt %d of %d failed, and the next comes in %s: %v", attempt, retry.Attempts, retry.Interval, err))
		return retry.Interval, true
	})
}

// Retry returns the card's own Rn:s, whatever the error.
func (s *Spec) Retry(error) overrides.Retry { return s.Override.Retry }

// Retry returns the most patient Rn:s on the side that err blames.
func (d *Deck) Retry(err error) (retry overrides.Retry) {
	blamed := map[fault.Kind][]Entry{fault.SourceDown: d.Inputs, fault.TargetDown: d.Outputs}
	for _, e := range blamed[fault.KindOf(err)] {
		if e.Override.Retry.Attempts > retry.Attempts {
			retry = e.Override.Retry
		}
	}
	return retry
}

// CommitFailure marks the failure of a commit, which may surface from inside a read of input 1. Nil stays nil.
func CommitFailure(err error) error {
	if err == nil {
		return nil
	}
	return commitError{err}
}

// FromCommit reports whether err has that mark.
func FromCommit(err error) bool {
	_, is := errors.AsType[commitError](err)
	return is
}

type commitError struct{ error }

func (e commitError) Unwrap() error { return e.error }

// NoData is the warning that a card had nothing, or under AF the failure.
func (e *Env) NoData(s *Spec) error {
	kind := fault.BadOutput
	if s.Side == Input {
		kind = fault.SourceDown
	}
	if s.Override.FailOnWarning {
		return fault.New(kind, "there was no message, and AF makes that a failure")
	}
	if s.Side == Input {
		e.WarnOnce(s.String() + " had no message")
	}
	return nil
}

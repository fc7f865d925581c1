package mapping

import (
	"context"
	"fmt"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/wait"
)

// retrying calls try until it meets no outage, as often as the Rn:s for its error allows.
func (r *Runner) retrying(ctx context.Context, retryFor func(error) overrides.Retry, try func() error) error {
	for attempt := 1; ; attempt++ {
		err := try()
		// A commit has had its own attempts.
		if err == nil || fault.Classify(err) != fault.Wait || fromCommit(err) {
			return err
		}
		retry := retryFor(err)
		if attempt >= retry.Attempts {
			return err
		}
		r.options.Log.Warn(fmt.Sprintf("attempt %d of %d failed, and the next comes in %s: %v", attempt, retry.Attempts, retry.Interval, err))
		if !wait.Sleep(ctx, retry.Interval) {
			return err
		}
	}
}

func (c *card) ownRetry(error) overrides.Retry { return c.retry }

// programRetry is retryFor for a burst. Only a program's outages are tried again.
func (m *Map) programRetry(err error) overrides.Retry {
	if m.logic != byProgram {
		return overrides.Retry{}
	}
	return m.retryFor(err)
}

// retryFor returns the most patient Rn:s on the side that err blames.
func (m *Map) retryFor(err error) (retry overrides.Retry) {
	consider := func(c *card, kind fault.Kind) {
		if fault.KindOf(err) == kind && c.retry.Attempts > retry.Attempts {
			retry = c.retry
		}
	}
	for _, in := range m.inputs {
		consider(&in.card, fault.SourceDown)
	}
	for _, out := range m.outputs {
		consider(&out.card, fault.TargetDown)
	}
	return retry
}

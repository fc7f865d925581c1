package mapping

import (
	"context"
	"fmt"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
)

// retrying calls try until it meets no outage, as often as Rn:s allows.
func (r *Runner) retrying(ctx context.Context, retry overrides.Retry, try func() error) error {
	for attempt := 1; ; attempt++ {
		if err := try(); err == nil || !r.waitToRetry(ctx, retry, attempt, err) {
			return err
		}
	}
}

// retryingAnyCard is retrying for work that concerns every card, such as a commit.
func (r *Runner) retryingAnyCard(ctx context.Context, try func() error) error {
	for attempt := 1; ; attempt++ {
		if err := try(); err == nil || !r.waitToRetry(ctx, r.retryFor(err), attempt, err) {
			return err
		}
	}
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

func (r *Runner) waitToRetry(ctx context.Context, retry overrides.Retry, attempt int, err error) bool {
	// A commit has had its own attempts, and was rolled back.
	if attempt >= retry.Attempts || fault.Classify(err) != fault.Wait || fromCommit(err) {
		return false
	}
	r.options.Log.Warn(fmt.Sprintf("attempt %d of %d failed, and the next comes in %s: %v", attempt, retry.Attempts, retry.Interval, err))
	return sleep(ctx, retry.Interval) == nil
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/wait"
)

// Backoff returns the pause after the given number of failures in a row.
// It doubles up to a limit, give or take a fifth (KIP-580).
func (c *Cluster) Backoff(failures int, cause error) time.Duration {
	first, limit := c.config.RetryBackoff, c.config.RetryBackoffMax
	// These are ordinary on a new broker and right after an EndTxn, and pass within milliseconds.
	if wire.Is(cause, kafka.ConcurrentTransactions, kafka.GroupLoadInProgress, kafka.GroupCoordinatorNotAvailable,
		kafka.NotCoordinatorForGroup, kafka.UnstableOffsetCommit, kafka.UnknownTopicOrPartition, kafka.LeaderNotAvailable) {
		first, limit = min(first, 2*time.Millisecond), min(limit, 250*time.Millisecond)
	}
	pause := min(max(first, time.Millisecond)<<min(max(failures-1, 0), 16), max(limit, time.Millisecond))
	return pause*8/10 + rand.N(pause*4/10)
}

// Retry calls attempt until it succeeds, fails for good, or the API timeout passes.
func (c *Cluster) Retry(ctx context.Context, attempt func(context.Context) error) error {
	return c.RetryFor(ctx, c.config.APITimeout, attempt)
}

// RetryFor is Retry with another time limit.
func (c *Cluster) RetryFor(ctx context.Context, limit time.Duration, attempt func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var cause error
	for failures := 1; ; failures++ {
		err := attempt(limited)
		if !wire.Retriable(err) {
			return err
		}
		// An attempt that the limit cut short says less than the one before it.
		if cause == nil || limited.Err() == nil {
			cause = err
		}
		if limited.Err() == nil {
			c.Trace().Info("trying again", "error", err)
		}
		if !wait.Sleep(limited, c.Backoff(failures, err)) {
			if ctx.Err() == context.Canceled {
				return ctx.Err()
			}
			return wire.Final(fmt.Errorf("out of time: %w", cause))
		}
	}
}

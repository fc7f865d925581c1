package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// advertisedGrace is how long we dial advertised addresses that seem to be wrong.
const advertisedGrace = 4 * time.Second

// explainAdvertised tells a wrong advertised.listeners, which no wait will
// cure, from a broker that is away. The addresses are wrong only if the cluster
// answers at a seed while none of them does, or ever has.
func (c *Cluster) explainAdvertised(ctx context.Context, err error, started time.Time) error {
	if errors.Is(ctx.Err(), context.Canceled) || !c.neverReachedAsAdvertised() {
		return err
	}
	// An address that drops packets has used up the caller's time, so only a cancellation ends the probe.
	probe, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})()
	anyAnswers := func(addrs []string) bool {
		answers := askEach(probe, c, addrs, metadataOf([]string{}, false))
		return slices.ContainsFunc(answers, func(got answer[*kmsg.MetadataResponse]) bool { return got.err == nil })
	}
	// The seeds come first, so that a broker which returns in between is not blamed.
	wrong := anyAnswers(c.config.Seeds) && !anyAnswers(c.advertised()) && probe.Err() == nil && c.neverReachedAsAdvertised()

	c.mu.Lock()
	defer c.mu.Unlock()
	if !wrong {
		c.failingSince = time.Time{}
		return err
	}
	if c.failingSince.IsZero() {
		c.failingSince = started
	}
	err = fault.Hint(fmt.Errorf("the cluster advertises an address that cannot be reached: %w", err),
		"make that address reachable from here, or correct the broker's advertised.listeners")
	if time.Since(c.failingSince) > advertisedGrace {
		return wire.Final(err)
	}
	return err
}

func (c *Cluster) neverReachedAsAdvertised() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, addr := range c.brokers {
		if c.reached[addr] {
			return false
		}
	}
	return len(c.brokers) > 0
}

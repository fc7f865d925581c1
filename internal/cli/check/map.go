package check

import (
	"context"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
)

// mapPatience is how long a card's server may stay silent.
const mapPatience = 15 * time.Second

// RunMap is Run for the cards and calls of a map, each of which is a step. A database prepares their statements, and runs only the queries of look-up tables.
func RunMap(ctx context.Context, m *mapping.Map, env *card.Env, show func(Step)) (Report, error) {
	results, err := burst.TryEach(ctx, m, env, mapPatience)
	if err != nil {
		return Report{}, err
	}
	if ctx.Err() != nil {
		return Report{}, ctx.Err()
	}
	c := &checker{show: show}
	for _, result := range results {
		if result.Err == nil {
			c.pass("card", "", "%s is in order", result.Part)
			continue
		}
		c.fail("card", result.Part, result.Err)
		if err == nil {
			err = fault.New(fault.KindOf(result.Err), "the check failed at %s", result.Part)
		}
	}
	return Report{OK: err == nil, Steps: c.steps}, err
}

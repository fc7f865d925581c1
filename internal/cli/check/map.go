package check

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
)

// mapPatience is how long a card's server may stay silent.
const mapPatience = 15 * time.Second

// Subject is a map to check, with the name of its watch if it has one.
type Subject struct {
	Loaded *mapping.Map
	Watch  string
}

// RunMaps is Run for the cards and calls of some maps. A card on Kafka gets all the steps of its
// commands. A database prepares the statements, and runs only the queries of look-up tables.
func RunMaps(ctx context.Context, all []Subject, open Opener, log *slog.Logger, show func(Step)) (Report, error) {
	c := &checker{show: show}
	var first error
	for _, m := range all {
		results, err := burst.TryEach(ctx, m.Loaded, &card.Env{Log: log, Name: m.Watch, Watch: m.Watch != ""}, mapPatience)
		if err != nil {
			return Report{}, err
		}
		plans := plansOf(m.Loaded)
		for _, result := range results {
			err := c.checkCard(ctx, m.Watch, result, plans[result.Part], open)
			if ctx.Err() != nil {
				return Report{}, ctx.Err()
			}
			first = cmp.Or(first, err)
		}
	}
	return Report{OK: first == nil, Steps: c.steps}, first
}

// plansOf returns a plan for each card on Kafka, by the card's name.
func plansOf(m *mapping.Map) map[string]*Plan {
	plans := map[string]*Plan{}
	for part, c := range m.Deck(false).Cards() {
		switch c := c.(type) {
		case interface{ Settings() *commands.Consumer }:
			plans[part.String()] = planReading(c.Settings(), commands.ConsumerSide)
		case interface{ Settings() *commands.Producer }:
			plans[part.String()] = planWriting(c.Settings())
		}
	}
	return plans
}

// checkCard shows the steps of a plan that did not pass, and then the card's own verdict.
func (c *checker) checkCard(ctx context.Context, watch string, result burst.Result, plan *Plan, open Opener) error {
	var prefix string
	if watch != "" {
		prefix = "watch " + watch + ": "
	}
	part := prefix + result.Part
	if plan != nil {
		_, err := Run(ctx, plan, open, func(step Step) {
			if step.Status != OK {
				step.Detail = part + ": " + step.Detail
				c.add(step)
			}
		})
		if err != nil {
			return fault.New(fault.KindOf(err), "the check failed at %s", part)
		}
	}
	if result.Err != nil {
		c.fail("card", part, fmt.Errorf("%s%w", prefix, result.Err))
		return fault.New(fault.KindOf(result.Err), "the check failed at %s", part)
	}
	c.pass("card", "", "%s is in order", part)
	return nil
}

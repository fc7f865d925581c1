package check

import (
	"context"
	"errors"
	"maps"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/match"
)

// resolvePatterns puts the topics that -TP's patterns match in their place, so that each is checked.
func (c *checker) resolvePatterns(ctx context.Context) (*match.Matches, error) {
	reads := c.plan.reads
	if reads == nil || !match.HasPattern(reads.Topics) {
		return &match.Matches{}, nil
	}
	matches, err := match.Resolve(ctx, c.cluster, reads, nil)
	if err != nil {
		return nil, err
	}
	plan := *c.plan
	plan.topics = append(uses(matches.Topics, commands.ConsumerSide), plan.topics[len(reads.Topics):]...)
	c.plan = &plan
	return matches, nil
}

func (c *checker) checkPatterns(matches *match.Matches) {
	if err := matches.Err(); err != nil {
		c.fail("topic", "", err)
	}
	for _, name := range slices.Sorted(maps.Keys(matches.PassedOver)) {
		if name != c.plan.reads.ErrorTopic {
			c.note(Warning, "topic", name, errors.New(matches.Why(name)))
		}
	}
}

package check

import (
	"context"
	"errors"
	"maps"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/work"
)

// resolvePatterns puts the topics that -TP's patterns match in their place, so that each is checked.
func (c *checker) resolvePatterns(ctx context.Context) (*work.Matches, error) {
	reads := c.plan.reads
	if reads == nil || !work.HasPattern(reads.Topics) {
		return &work.Matches{}, nil
	}
	matches, err := work.Match(ctx, c.cluster, reads, nil)
	if err != nil {
		return nil, err
	}
	plan := *c.plan
	plan.topics = append(uses(matches.Topics, commands.ConsumerSide), plan.topics[len(reads.Topics):]...)
	c.plan = &plan
	return matches, nil
}

func (c *checker) checkPatterns(matches *work.Matches) {
	if err := matches.Err(); err != nil {
		c.fail("topic", "", err)
	}
	for _, name := range slices.Sorted(maps.Keys(matches.PassedOver)) {
		if name != c.plan.reads.ErrorTopic {
			c.note(Warning, "topic", name, errors.New(matches.Why(name)))
		}
	}
}

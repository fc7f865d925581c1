package faults

import (
	"context"
	"time"
)

// TopicLane is the Lane of the faults that change topics.
const TopicLane = "topics"

// Topics is the run's topics, as victims.
type Topics struct {
	// Inputs and Outputs take turns, so that the one input grows as often as all the outputs.
	Inputs, Outputs []string
	// Grow adds a partition.
	Grow func(topic string) error
}

// RunTopics grows one topic after another until ctx ends.
func (s *Schedule) RunTopics(ctx context.Context, t Topics) error {
	random := s.random(TopicLane)
	var decks []func() string
	for _, topics := range [][]string{t.Inputs, t.Outputs} {
		if len(topics) > 0 {
			decks = append(decks, deck(random, topics))
		}
	}
	for turn := 0; sleep(ctx, between(random, 6*time.Second, 18*time.Second)); turn++ {
		topic := decks[turn%len(decks)]()
		if err := t.Grow(topic); err != nil {
			return err
		}
		s.note(Fault{Lane: TopicLane, Kind: "grow topic"}, topic)
	}
	return nil
}

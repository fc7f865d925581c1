package faults

import (
	"context"
	"time"
)

// Recreations is some input topics that come and go, as victims.
type Recreations struct {
	Topics []string
	// LastSize is how many partitions each topic has at the end. No earlier life has more.
	LastSize int
	Create   func(topic string, size int) error
	Delete   func(topic string) error
}

// RunRecreations creates the topics, and then replaces one after another until ctx ends, and each once more after that.
func (s *Schedule) RunRecreations(ctx context.Context, r Recreations) error {
	random := s.random("recreations")
	for _, topic := range r.Topics {
		if err := r.Create(topic, r.LastSize); err != nil {
			return err
		}
	}
	replace := func(topic string, absence time.Duration, size int) error {
		if err := r.Delete(topic); err != nil {
			return err
		}
		s.note(Fault{Lane: TopicLane, Kind: "delete and create topic"}, topic)
		sleep(ctx, absence)
		return r.Create(topic, size)
	}
	nextTopic, nextAbsence := deck(random, r.Topics), deck(random, []time.Duration{0, time.Second, longest})
	for sleep(ctx, between(random, 2*time.Second, 6*time.Second)) {
		if err := replace(nextTopic(), nextAbsence(), 1+random.IntN(r.LastSize)); err != nil {
			return err
		}
	}
	for _, topic := range r.Topics {
		if err := replace(topic, 0, r.LastSize); err != nil {
			return err
		}
	}
	return nil
}

package kinds

import (
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka"
)

// ReviewState refuses a map whose state could not be kept.
func ReviewState(d *card.Deck) error { return kafka.ReviewState(d) }

// StateKeeper returns what keeps the state of an open map, or nil if nothing does.
func StateKeeper(env *card.Env) card.StateKeeper { return kafka.StateKeeper(env) }

package card

import "kafka-adapter/commands"

// Explainer is a Card that adapter commands describe.
type Explainer interface {
	// Explain lists its settings, with where each came from.
	Explain() (*commands.Explanation, error)
}

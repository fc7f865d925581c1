package database

import (
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
)

func parseInput(spec *card.Spec, _ *Database) (card.Card, error) {
	return nil, spec.Blame(fault.Refuse("a database cannot be an input", ""))
}

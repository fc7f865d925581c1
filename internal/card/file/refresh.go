package file

import (
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

// Review refuses a table that is refreshed from a file which the map writes.
func (in *input) Review(d *card.Deck) error {
	if in.spec.Number == 1 || in.spec.Fields.Get("refresh").Duration(0) == 0 || !d.ManyBursts() {
		return nil
	}
	isTable := func(path string) bool { return safefile.Same(path, in.path) }
	if d.Any(func(t card.Traits) bool { return slices.ContainsFunc(t.Writes, isTable) }) {
		return in.spec.Blame(card.Feedback(fault.Usage, in.path))
	}
	return nil
}

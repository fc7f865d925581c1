package card

import "kafka-adapter/internal/fault"

// ManyBursts reports whether a burst may start before an earlier one has committed, in some scope or verb.
func (d *Deck) ManyBursts() bool {
	if d.Watch || d.First().Unpacks {
		return true
	}
	return len(d.Inputs) > 0 && !d.Inputs[0].IsIntegral()
}

// Feedback refuses a GET or a followed table that reads what its own map writes. Whether a burst
// saw an earlier one's output would depend on when that commits, which differs with the scope and the verb.
func Feedback(kind fault.Kind, what string) error {
	return fault.Hint(fault.New(kind, "the map reads %s and writes it too, so a burst could miss what the one before it wrote", what),
		"to count, remember or drop duplicates, use next, remember or unique, which docs/state.md describes; otherwise write elsewhere")
}

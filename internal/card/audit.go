package card

import "kafka-adapter/header"

// Placer is an input 1 that can tell an audit where one of its events came from.
type Placer interface {
	// Place is safe for concurrent use. First is where m stood before any replay, or "" if it was not replayed.
	Place(env *Env, m *header.Message) (place, first string)
}

// Audited reports whether the last output is the map's audit, which alone has no number.
func (d *Deck) Audited() bool { return len(d.Outputs) > 0 && d.Outputs[len(d.Outputs)-1].Number == 0 }

// Destined is a work.Route for bytes that can tell an audit where it leads.
type Destined interface {
	// Destination returns a word such as file or table, and a name that holds no secret.
	Destination() (kind, name string)
}

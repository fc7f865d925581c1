package card

import (
	"fmt"

	"kafka-adapter/header"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// AppendBody is the AppendBody of an output's codec. If that is format.Numbered,
// the body gets the map's time, and the number that the card's rule gives.
func (s *Spec) AppendBody(dst []byte, v record.Value, b *Burst, env *Env) (_ []byte, err error) {
	numbered, ok := s.Codec.(format.Numbered)
	if !ok {
		return s.Codec.AppendBody(dst, v)
	}
	stamp := format.Stamp{Time: env.Now()}
	if s.Control != nil {
		stamp.Number, err = s.Control.Eval(&b.State)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", format.ControlKey.Name, err)
		}
	}
	return numbered.AppendStamped(dst, v, stamp)
}

// Counter returns what gives an output its control numbers, or nil if it takes none from the map's state.
func (s *Spec) Counter(env *Env) format.Counter {
	if !format.Counts(s.Codec) {
		return nil
	}
	return env.State.Control
}

// Completing is a work.Route whose queued messages may lack what only a commit can give them, such as a control number.
type Completing interface {
	// Complete is called once for each message, in the order of the commit.
	Complete(m *header.Message) error
}

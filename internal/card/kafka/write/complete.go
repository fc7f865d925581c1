package write

import (
	"kafka-adapter/commands"
	"kafka-adapter/header"
)

// Completer makes the value of a message from what a burst has queued, in commit order.
type Completer interface {
	Complete(queued []byte) ([]byte, error)
}

// Completing is like Target, for messages whose values only the commit can complete. The Completer must be comparable.
func (p *Pool) Completing(settings *commands.Producer, c Completer) (*Target, error) {
	return p.target(settings, routeKey{completer: c})
}

// Complete implements card.Completing.
func (r *route) Complete(m *header.Message) (err error) {
	if r.completer != nil && m.Value != nil {
		m.Value, err = r.completer.Complete(m.Value)
	}
	return err
}

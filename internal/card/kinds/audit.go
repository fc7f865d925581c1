package kinds

import (
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka"
)

// AuditKey is the key under audit that says where its records go.
var AuditKey = kafka.Kind.Key

// Audit returns the output that takes the audit records of a map with these other cards. Its Emitter is a card.Sender.
func Audit(spec *card.Spec, others *card.Deck) (card.Card, error) {
	return kafka.NewAudit(spec, others)
}

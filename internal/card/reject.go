package card

import "kafka-adapter/internal/format"

// Rejecter is input 1 of messages that can keep a rejected part of one, while the rest is mapped.
type Rejecter interface {
	// Reject queues the part in the burst's unit. If it has no place for it, it fails with the reason for the rejection.
	Reject(b *Burst, env *Env, part *format.Verdict) error
}

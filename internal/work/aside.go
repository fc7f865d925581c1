package work

import (
	"iter"

	"kafka-adapter/header"
)

// Aside is a message that a unit finishes without its outputs, since it is set aside or skipped.
type Aside struct {
	Partition Partition
	Offset    int64
	Cause     error
}

// NoteAside says that the unit finishes these messages without their outputs. A commit or a rollback clears that.
func (u *Unit) NoteAside(messages []header.Message, cause error) {
	for i := range messages {
		m := &messages[i]
		u.asides = append(u.asides, Aside{Partition: Partition{Topic: m.Topic, Index: m.Partition}, Offset: m.Offset, Cause: cause})
	}
}

// NoteKeptPart says that the unit sends a rejected part of a message to the error topic. Undo, a commit or a rollback clears that.
func (u *Unit) NoteKeptPart() { u.keptParts++ }

// KeptParts counts the calls of NoteKeptPart that still hold.
func (u *Unit) KeptParts() int { return u.keptParts }

// Asides lists those of all units, for an output that must give the same verdict if the messages are read again.
func (b *Batch) Asides() iter.Seq[Aside] {
	return func(yield func(Aside) bool) {
		for _, u := range b.units {
			for _, aside := range u.asides {
				if !yield(aside) {
					return
				}
			}
		}
	}
}

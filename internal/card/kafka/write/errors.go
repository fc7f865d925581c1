package write

import (
	"fmt"

	"kafka-adapter/internal/fault"
)

// ErrAckFile means that the commit is complete, but lines of -ACKFILE are missing.
var ErrAckFile = fault.Sentinel(fault.NeedsPerson, "cannot write -ACKFILE")

// Error is a failure to write to Kafka, with what became of the messages.
type Error struct {
	Stored, NotStored, Unknown int64
	Err                        error
}

func (e *Error) Error() string {
	return fmt.Sprintf("%v (messages: %d stored, %d not stored, %d unknown)", e.Err, e.Stored, e.NotStored, e.Unknown)
}

func (e *Error) Unwrap() error { return e.Err }

// PartlyStored implements work.Partial.
func (e *Error) PartlyStored() bool { return e.Stored+e.Unknown > 0 }

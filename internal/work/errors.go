package work

import (
	"fmt"

	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
)

var (
	// ErrInDoubt means that a transaction may have committed. Its units must be
	// rolled back, not committed again; the stored offsets tell what happened.
	ErrInDoubt = produce.ErrInDoubt
	// ErrFenced means that another producer has taken over the -TID.
	ErrFenced = produce.ErrFenced
	// ErrRebalanced means that the partitions now belong to another member.
	ErrRebalanced = group.ErrRebalanced
	// ErrAckFile means that the commit is complete, but lines of -ACKFILE are missing.
	ErrAckFile = fault.Sentinel(fault.NeedsPerson, "cannot write -ACKFILE")
)

// WriteError is a failure to write to Kafka, with what became of the messages.
type WriteError struct {
	Stored, NotStored, Unknown int64
	// Refused holds the reason for each unit with a message that cannot be stored
	// as it is. Without Surveyed, the other units may have such messages too.
	Refused  map[*Unit]error
	Surveyed bool
	Err      error
}

func (e *WriteError) Error() string {
	return fmt.Sprintf("%v (messages: %d stored, %d not stored, %d unknown)", e.Err, e.Stored, e.NotStored, e.Unknown)
}

func (e *WriteError) Unwrap() error { return e.Err }

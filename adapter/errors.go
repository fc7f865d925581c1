package adapter

import (
	"errors"

	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
)

var (
	// ErrInDoubt means that the transaction may have committed or not: all of
	// it, offsets included, or none. Rollback and read on.
	ErrInDoubt = fault.ErrInDoubt
	// ErrRebalanced means that the group has given the partitions to another
	// member, which will read the messages again. Rollback and read on.
	ErrRebalanced = fault.ErrRebalanced
	// ErrFenced means that another producer has taken over the -TID. The
	// session cannot use it again.
	ErrFenced = fault.ErrFenced
)

// WriteError is a failed Commit, with what became of its messages. Sending one
// that is Unknown again may store it twice.
type WriteError struct {
	Stored    int64
	NotStored int64
	Unknown   int64

	err error
}

func (e *WriteError) Error() string { return e.err.Error() }

// Unwrap returns the cause.
func (e *WriteError) Unwrap() error { return e.err }

func publicError(err error) error {
	var failure *write.Error
	if errors.As(err, &failure) {
		return &WriteError{Stored: failure.Stored, NotStored: failure.NotStored, Unknown: failure.Unknown, err: err}
	}
	return err
}

// Code returns the exit code that the command line gives for err: 0 for nil,
// 8 or 11 for a message that is at fault, 9 or 12 for an output or input that
// is not available, 56 for a wrong command.
func Code(err error) int { return fault.ExitCode(err) }

// Hint returns the likely fix for err, or "".
func Hint(err error) string { return fault.HintOf(err) }

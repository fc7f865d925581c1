package work

import (
	"context"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/client/wire"
)

var (
	// ErrInDoubt means that a transaction may have committed. Its units must be
	// rolled back, not committed again; the stored offsets tell what happened.
	ErrInDoubt = produce.ErrInDoubt
	// ErrFenced means that another producer has taken over the -TID.
	ErrFenced = produce.ErrFenced
	// ErrRebalanced means that the partitions now belong to another member.
	ErrRebalanced = group.ErrRebalanced
)

// WriteError is a failure to write to Kafka, with what became of the messages.
type WriteError struct {
	Stored, NotStored, Unknown int64
	// Refused is the unit whose message cannot be stored as it is, if that is the cause.
	Refused *Unit
	Err     error
}

func (e *WriteError) Error() string {
	return fmt.Sprintf("%v (messages: %d stored, %d not stored, %d unknown)", e.Err, e.Stored, e.NotStored, e.Unknown)
}

func (e *WriteError) Unwrap() error { return e.Err }

// permanentError is a failure that waiting will not cure.
type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// IsPermanent reports whether err needs a person, as a wrong password or a
// missing right does, rather than another try.
func IsPermanent(err error) bool {
	if errors.As(err, &permanentError{}) || errors.Is(err, ErrFenced) || errors.Is(err, wire.ErrLogin) {
		return true
	}
	return wire.Is(err, kafka.TopicAuthorizationFailed, kafka.GroupAuthorizationFailed, kafka.ClusterAuthorizationFailed,
		kafka.TransactionalIDAuthorizationFailed, kafka.FencedInstanceID, kafka.InconsistentGroupProtocol,
		kafka.InvalidSessionTimeout, kafka.InvalidTransactionTimeout, kafka.InvalidGroupId) || errors.Is(err, group.ErrLive)
}

// refusal marks err as permanent unless it comes from an outage. It suits the
// first contact with a cluster, which fails otherwise only for wrong settings.
func refusal(err error) error {
	if err == nil || isOutage(err) {
		return err
	}
	return permanentError{err}
}

func isOutage(err error) bool {
	return wire.IsTransient(err) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

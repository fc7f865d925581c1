package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/fault"
)

// LinkError is a connection that could not be made or that broke. Another may
// work. A request that was on its way may or may not have taken effect.
type LinkError struct {
	Addr string
	Err  error
}

func (e *LinkError) Error() string {
	var op *net.OpError
	switch {
	case errors.Is(e.Err, os.ErrDeadlineExceeded), errors.Is(e.Err, context.DeadlineExceeded):
		return e.Addr + " did not answer in time"
	case errors.Is(e.Err, io.EOF), errors.Is(e.Err, io.ErrUnexpectedEOF):
		return e.Addr + " closed the connection"
	case errors.As(e.Err, &op):
		return fmt.Sprintf("%s: %v", e.Addr, op.Err)
	}
	return fmt.Sprintf("%s: %v", e.Addr, e.Err)
}

func (e *LinkError) Unwrap() error { return e.Err }

// Class tells fault.Classify that another connection may work.
func (*LinkError) Class() fault.Class { return fault.Wait }

func linkError(ctx context.Context, addr string, err error) error {
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return &LinkError{Addr: addr, Err: err}
}

// IsLink reports whether err comes from a connection rather than from a reply.
func IsLink(err error) bool { return errors.As(err, new(*LinkError)) }

// brokerError shortens kafka-go's text, which spends a sentence on each code.
type brokerError struct {
	code   kafka.Error
	detail string
}

func (e *brokerError) Error() string {
	text := fmt.Sprintf("Kafka error %d", int(e.code))
	if title := e.code.Title(); title != "" {
		text = fmt.Sprintf("%s (%s)", title, text)
	}
	if e.detail != "" {
		text += ": " + e.detail
	}
	return text
}

func (e *brokerError) Unwrap() error { return e.code }

// Class sorts the codes for fault.Classify. The protocol's own retriable ones
// are left to kafka.Error's Temporary.
func (e *brokerError) Class() fault.Class {
	switch e.code {
	case kafka.ConcurrentTransactions, kafka.ReplicaNotAvailable, kafka.BrokerNotAvailable:
		return fault.Wait
	case kafka.TopicAuthorizationFailed, kafka.GroupAuthorizationFailed, kafka.ClusterAuthorizationFailed,
		kafka.TransactionalIDAuthorizationFailed, kafka.FencedInstanceID, kafka.InconsistentGroupProtocol,
		kafka.InvalidSessionTimeout, kafka.InvalidTransactionTimeout, kafka.InvalidGroupId:
		return fault.NeedsPerson
	}
	return fault.Unclassified
}

// Code turns a reply's error code into an error that matches kafka.Error, or nil.
func Code(code int16) error { return DetailedCode(code, nil) }

// DetailedCode is Code with the broker's own explanation, if it gave one.
func DetailedCode(code int16, detail *string) error {
	if code == 0 {
		return nil
	}
	return &brokerError{code: kafka.Error(code), detail: OrEmpty(detail)}
}

// Is reports whether err is one of the given broker errors.
func Is(err error, codes ...kafka.Error) bool {
	return slices.ContainsFunc(codes, func(code kafka.Error) bool { return errors.Is(err, code) })
}

// finalError ends the retries of one request. Its class stays as it is: a watch may still wait for it.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// Final makes Retriable false for err.
func Final(err error) error { return finalError{err} }

// Retriable reports whether the same request is worth sending again.
func Retriable(err error) bool {
	return fault.Classify(err) == fault.Wait && !errors.As(err, &finalError{})
}

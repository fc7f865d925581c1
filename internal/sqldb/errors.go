package sqldb

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"

	"kafka-adapter/internal/fault"
)

// The causes that callers tell apart with errors.Is.
var (
	ErrNoTable   = errors.New("no such table")
	ErrDenied    = errors.New("permission denied")
	ErrDuplicate = errors.New("duplicate key")
)

// Error is what a database answered.
type Error struct {
	Message string
	Code    string // as its manual has it, such as "SQLSTATE 23505"
	Follows fault.Class
	Cause   error // ErrNoTable, ErrDenied, ErrDuplicate or nil
}

func (e *Error) Error() string {
	if e.Code == "" {
		return e.Message
	}
	return e.Message + " (" + e.Code + ")"
}

// Class implements what fault.Classify asks for.
func (e *Error) Class() fault.Class { return e.Follows }

func (e *Error) Unwrap() error { return e.Cause }

// Unanswered classifies a failure that is no answer of the server's. The network's
// failures are outages. Any other, such as a certificate that is not trusted, needs a person.
func Unanswered(err error) error {
	var untrusted *tls.CertificateVerificationError
	var network *net.OpError
	var lookup *net.DNSError
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.As(err, &untrusted):
		err = fault.Hint(err, "name the server's authority in the URL, as in ?sslrootcert=ca.pem")
		return fault.Mark(fault.NeedsPerson, err)
	case errors.As(err, &network) && network.Op == "remote error": // a TLS alert
		return fault.Mark(fault.NeedsPerson, err)
	case network != nil, errors.As(err, &lookup), errors.Is(err, context.DeadlineExceeded),
		errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fault.Mark(fault.Wait, err)
	}
	return fault.Mark(fault.NeedsPerson, err)
}

// blameless returns an error that no message is set aside for.
func blameless(err error) error {
	if fault.IsData(err) {
		return fault.Mark(fault.NeedsPerson, err)
	}
	return err
}

package fault

import "errors"

type suspect struct{ error }

func (s suspect) Unwrap() error { return s.error }

// Suspect says of an outage that one message may be its cause, as with a service's 500. An operator may skip that message.
func Suspect(err error) error { return suspect{err} }

// IsSuspect reports whether err went through Suspect.
func IsSuspect(err error) bool {
	_, ok := errors.AsType[suspect](err)
	return ok
}

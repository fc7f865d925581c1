package fault

import "errors"

// recurring is bad data that depends on nothing but the message's own bytes.
type recurring struct{ error }

func (r recurring) Unwrap() error { return r.error }

// Recurring says that another attempt would fail as err did, if err is bad data.
func Recurring(err error) error {
	if !IsData(err) {
		return err
	}
	return recurring{err}
}

// Recurs reports whether err went through Recurring, so that a retry cannot help.
func Recurs(err error) bool {
	_, ok := errors.AsType[recurring](err)
	return ok
}

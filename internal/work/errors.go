package work

import "errors"

// RefusedError is a commit that failed because some units have records that can never be
// written as they are. The other units may be committed again without them.
type RefusedError struct {
	// Units holds the reason for each.
	Units map[*Unit]error
	// Surveyed says that the output has found them all. Without it the other units may have such records too.
	Surveyed bool
	Err      error
}

func (e *RefusedError) Error() string { return e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

// Completed reports whether err followed a commit that is complete, whose units must not be sent again.
func Completed(err error) bool {
	_, is := errors.AsType[completed](err)
	return is
}

type completed struct{ error }

func (e completed) Unwrap() error { return e.error }

// Repeat marks the error of a Tx that has already mended its cause. Commit then tries again at once.
func Repeat(err error) error { return repeatable{err} }

type repeatable struct{ error }

func (e repeatable) Unwrap() error { return e.error }

// Partial is the failure of an output that may have stored some of the commit's records all the same.
type Partial interface {
	error
	PartlyStored() bool
}

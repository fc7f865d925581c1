package card

// LocatedError is a failure that says where in input 1 it happened.
type LocatedError struct {
	// Place is such as "orders.csv: line 2".
	Place string
	Err   error
}

func (e *LocatedError) Error() string { return e.Place + ": " + e.Err.Error() }

func (e *LocatedError) Unwrap() error { return e.Err }

package format

// Encloser is a Codec whose rolled files have an end as well as a beginning.
type Encloser interface {
	// NewEnclosedWriter is NewWriter for files that each end in the epilogue, which may be nil.
	NewEnclosedWriter() (_ Writer, epilogue []byte)
}

// Alterer is a Codec that may write a value other than it was given.
type Alterer interface {
	// Altered returns a warning once, after the first such value, and otherwise "".
	Altered() string
}

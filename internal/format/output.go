package format

// Sizer is a Codec whose bodies hold more than goes into the file.
type Sizer interface {
	// Size returns how many bytes of a file the body stands for.
	Size(body []byte) int
}

// Alterer is a Codec that may write a value other than it was given.
type Alterer interface {
	// Altered returns a warning once, after the first such value, and otherwise "".
	Altered() string
}

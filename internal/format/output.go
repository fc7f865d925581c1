package format

import "kafka-adapter/internal/format/record"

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

// Liner is a Codec whose files can hold a line of any text, such as a header.
type Liner interface {
	// AppendLine appends text as it is, in the card's encoding and with its line end.
	AppendLine(dst []byte, text string) ([]byte, error)
	// ByteOrderMark returns what must precede the first line, if anything.
	ByteOrderMark() []byte
}

// LooseWriter is a Codec whose records must all have one shape, but for a header and a trailer.
type LooseWriter interface {
	// AppendLoose appends such a record as it stands in the file.
	AppendLoose(dst []byte, v record.Value) ([]byte, error)
}

// Checking is a Codec that holds another's records to a schema.
type Checking interface {
	// Unchecked returns that other, for what is no record, such as a header.
	Unchecked() Codec
}

package format

import (
	"io"

	"kafka-adapter/internal/format/record"
)

// Answerer is a Codec whose senders expect to hear what has arrived.
type Answerer interface {
	// NewAnsweringReader is NewReader, but a part with a bad envelope is no error. Some of its records have a Verdict.
	NewAnsweringReader(file io.Reader) Reader
	// Prepare has the codec of an output for replies write as this one reads, unless its card says otherwise.
	Prepare(output Codec)
}

// Verdict is either a part of the input that is rejected, or the end of one that must be answered. It is valid until the next Read.
type Verdict struct {
	// Rejected says why, and Save writes the part so that the card could read it alone.
	Rejected error
	Save     func(io.Writer) error
	// Reply returns the answer as a value for an output of the input's format, or nil if none is due.
	Reply func(output Codec) record.Value
}

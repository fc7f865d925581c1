package format

import (
	"time"

	"kafka-adapter/internal/format/record"
)

// ControlKey says where the control numbers of a Numbered output come from.
var ControlKey = Key{Name: "control", Side: "output"}

// Numbered is a Codec whose messages and files each carry a date and a control number.
// A message is what the envelope of a Stream makes of one body.
type Numbered interface {
	// Range returns the numbers that a Counter is to give. It is zero if ControlKey holds a rule.
	Range() Range
	// AppendStamped is AppendBody for an output.
	AppendStamped(dst []byte, v record.Value, stamp Stamp) ([]byte, error)
}

// Range is the control numbers from First to Last, after which they start again.
type Range struct{ First, Last int64 }

// Stamp is what a burst adds to a rule's result.
type Stamp struct {
	Time time.Time
	// Number is what the rule under ControlKey gave, if there is one.
	Number record.Value
}

// Counter gives out the next number of a series. Only a commit may call it, or what takes the place of one.
type Counter func(series string, first, last int64) int64

// Numberer is an Envelope of a Numbered codec.
type Numberer interface {
	// Number returns a copy of body with the next number in it, if the body needs one to
	// stand next in the file. Otherwise it returns body. It does not change the envelope.
	// A body that has not been through Number is wrapped all the same, for a trial.
	Number(body []byte, next Counter) []byte
}

// Counts reports whether c takes its control numbers from a Counter.
func Counts(c Codec) bool {
	numbered, is := c.(Numbered)
	return is && numbered.Range() != Range{}
}

package wrap

import (
	"slices"

	"kafka-adapter/internal/format"
)

// Number returns queued data with the control number that it needs to stand next in the file, if it needs one.
// A trial leaves this step out, or passes nil, and so uses no number up.
func (f *File) Number(data []byte, next format.Counter) []byte {
	numberer, ok := f.envelope.(format.Numberer)
	if !ok || next == nil {
		return data
	}
	body := f.Body(data)
	label := slices.Clip(data[:len(data)-len(body)])
	return append(label, numberer.Number(body, next)...)
}

// IsNumbered reports whether the file begins with a control number.
func (f *File) IsNumbered() bool {
	_, is := f.envelope.(format.Numberer)
	return is
}

// Message appends the message that a format.Numbered codec makes of a body.
func Message(dst []byte, codec format.Codec, body []byte, next format.Counter) ([]byte, error) {
	f := For(codec, format.File{Stream: true}).New()
	return f.Append(dst, f.Number(body, next))
}

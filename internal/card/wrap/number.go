package wrap

import "kafka-adapter/internal/format"

// Number returns a body with the control number that it needs to stand next in the file, if it needs one.
// A trial leaves this step out, or passes nil, and so uses no number up.
func (f *File) Number(body []byte, next format.Counter) []byte {
	numberer, ok := f.envelope.(format.Numberer)
	if !ok || next == nil {
		return body
	}
	return numberer.Number(body, next)
}

// IsNumbered reports whether the file begins with a control number.
func (f *File) IsNumbered() bool {
	_, is := f.envelope.(format.Numberer)
	return is
}

// Message appends the message that a format.Numbered codec makes of a body.
func Message(dst []byte, codec format.Codec, body []byte, next format.Counter) ([]byte, error) {
	f := &File{envelope: codec.NewEnvelope(format.File{Stream: true})}
	return f.Append(dst, f.Number(body, next))
}

package datum

import (
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// Transcoder is a Codec that can write a datum as JSON without first building its value.
type Transcoder interface {
	// AppendJSON appends the same text as json.Append does for Decode's value. If it reports
	// false, the datum is bad or very deep, and Decode has the last word.
	AppendJSON(dst []byte, a *record.Arena, data []byte, style Style) ([]byte, bool)
}

// TranscoderDepth is the depth from which a Transcoder counts. It leaves so few levels that the
// JSON cannot be too deep, whatever wrappers it has.
const TranscoderDepth = record.MaxDepth - 32

// MemberPrefix returns the JSON that stands before a field's value, such as ,"total": with its comma.
// It is empty for a name that JSON cannot hold.
func MemberPrefix(name string) string {
	quoted, err := json.Append([]byte{','}, record.NewText(name))
	if err != nil {
		return ""
	}
	return string(quoted) + ":"
}

// Enclose ends an object or a list that begins at dst[start], and whose members each follow a comma.
func Enclose(dst []byte, start int, opening, closing byte) ([]byte, error) {
	if len(dst) > record.MaxSize {
		return nil, record.ErrOutputTooLarge
	}
	if len(dst) == start {
		return append(dst, opening, closing), nil
	}
	dst[start] = opening
	return append(dst, closing), nil
}

package record

import (
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
)

// AppendText appends a single value as plain text. Nil appends nothing, and a
// list or an object is fault.BadOutput.
func AppendText(dst []byte, v Value) ([]byte, error) {
	switch v = v.Content(); v.kind {
	case Nil:
		return dst, nil
	case Text:
		return append(dst, v.chars()...), nil
	case Number:
		return AppendNumber(dst, v), nil
	case Bool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case Time:
		return v.Time().AppendFormat(dst, time.RFC3339Nano), nil
	case Duration:
		return append(dst, v.Duration().String()...), nil
	default:
		return nil, fault.New(fault.BadOutput, "%s cannot be written as plain text", v.kind)
	}
}

// How errors word the limits.
const (
	OverLimit = "larger than the limit of 128 MiB"
	TooDeep   = "nested deeper than the limit of 200 levels"
)

// ErrOutputTooLarge is an output past MaxSize.
var ErrOutputTooLarge = fault.New(fault.BadOutput, "the output is %s", OverLimit)

// BadLine is the error for input that is wrong at a line.
func BadLine(line int, format string, args ...any) error {
	return fault.New(fault.BadInput, "line %d: %s", line, fmt.Sprintf(format, args...))
}

// Excerpt quotes the start of s for an error message.
func Excerpt(s string) string {
	const most = 40
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q...", most, s)
	}
	return strconv.Quote(s)
}

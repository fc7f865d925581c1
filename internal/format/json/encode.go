package json

import (
	"errors"
	"strconv"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// Append appends v as JSON on one line. Errors are fault.BadOutput.
func Append(dst []byte, v record.Value) ([]byte, error) {
	return appendValue(dst, v, 0, len(dst)+record.MaxSize)
}

// appendValue stops once dst passes limit: a small value can name a large one many times.
func appendValue(dst []byte, v record.Value, depth, limit int) ([]byte, error) {
	switch v.Kind() {
	case record.Text:
		return appendString(dst, v.Text())
	case record.Number:
		return record.AppendNumber(dst, v), nil
	case record.Bool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case record.Nil:
		return append(dst, "null"...), nil
	case record.Time, record.Duration:
		dst, err := record.AppendText(append(dst, '"'), v)
		return append(dst, '"'), err
	default:
	}
	switch {
	case depth == record.MaxDepth:
		return nil, fault.New(fault.BadOutput, "the output is %s", record.TooDeep)
	case v.Kind() == record.List:
		return appendList(dst, v.Items(), depth+1, limit)
	default:
		return appendObject(dst, v.Members(), depth+1, limit)
	}
}

func appendList(dst []byte, items []record.Value, depth, limit int) (_ []byte, err error) {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = appendValue(dst, item, depth, limit); err != nil {
			return nil, err
		}
		if len(dst) > limit {
			return nil, record.ErrOutputTooLarge
		}
	}
	return append(dst, ']'), nil
}

func appendObject(dst []byte, fields []record.Field, depth, limit int) (_ []byte, err error) {
	if len(fields) == 0 {
		return append(dst, "{}"...), nil
	}
	dst = append(dst, '{')
	for i := range fields {
		field := &fields[i]
		if room := jsonscan.RoomIn(dst); room != nil && room.PutShort(field.Name) {
			dst = dst[:len(dst)+len(field.Name)+len(`"":`)]
			dst[len(dst)-1] = ':'
		} else {
			if dst, err = appendString(dst, field.Name); err != nil {
				return nil, err
			}
			dst = append(dst, ':')
		}
		switch field.Value.Kind() {
		case record.Number:
			dst = record.AppendNumber(dst, field.Value)
		case record.Text:
			if room := jsonscan.RoomIn(dst); room != nil && room.PutShort(field.Value.Text()) {
				dst = dst[:len(dst)+len(field.Value.Text())+len(`""`)]
				break
			}
			fallthrough
		default:
			if dst, err = appendValue(dst, field.Value, depth, limit); err != nil {
				return nil, err
			}
		}
		if len(dst) > limit {
			return nil, record.ErrOutputTooLarge
		}
		dst = append(dst, ',')
	}
	dst[len(dst)-1] = '}'
	return dst, nil
}

func appendString(dst []byte, s string) ([]byte, error) {
	if quoted, ok := jsonscan.AppendShort(dst, s); ok {
		return quoted, nil
	}
	dst, err := jsonscan.AppendString(dst, s, len(dst)+record.MaxSize)
	switch {
	case err == nil:
		return dst, nil
	case errors.Is(err, jsonscan.ErrNotUTF8):
		return nil, text.NotText("JSON")
	}
	return nil, record.ErrOutputTooLarge
}

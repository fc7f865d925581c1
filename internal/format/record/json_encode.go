package record

import (
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
)

// AppendJSON appends v as JSON on one line. Errors are fault.BadOutput.
func AppendJSON(dst []byte, v Value) ([]byte, error) { return appendJSON(dst, v, 0, len(dst)+MaxSize) }

// appendJSON stops once dst passes limit: a small value can name a large one many times.
func appendJSON(dst []byte, v Value, depth, limit int) ([]byte, error) {
	switch v.kind {
	case Text:
		return appendJSONString(dst, v.chars())
	case Number:
		return appendNumber(dst, v), nil
	case Bool:
		return appendBool(dst, v), nil
	case Nil:
		return append(dst, "null"...), nil
	case Time, Duration:
		dst, err := AppendText(append(dst, '"'), v)
		return append(dst, '"'), err
	default:
	}
	switch {
	case depth == MaxDepth:
		return nil, fault.New(fault.BadOutput, "the output is %s", tooDeep)
	case v.kind == List:
		return appendJSONList(dst, v.Items(), depth+1, limit)
	default:
		return appendJSONObject(dst, v.Members(), depth+1, limit)
	}
}

func appendJSONList(dst []byte, items []Value, depth, limit int) (_ []byte, err error) {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = appendJSON(dst, item, depth, limit); err != nil {
			return nil, err
		}
		if len(dst) > limit {
			return nil, fault.New(fault.BadOutput, "the output is %s", overLimit)
		}
	}
	return append(dst, ']'), nil
}

func appendJSONObject(dst []byte, fields []Field, depth, limit int) (_ []byte, err error) {
	dst = append(dst, '{')
	for i := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = appendJSONString(dst, fields[i].Name); err != nil {
			return nil, err
		}
		if dst, err = appendJSON(append(dst, ':'), fields[i].Value, depth, limit); err != nil {
			return nil, err
		}
		if len(dst) > limit {
			return nil, fault.New(fault.BadOutput, "the output is %s", overLimit)
		}
	}
	return append(dst, '}'), nil
}

func appendJSONString(dst []byte, s string) ([]byte, error) {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start, limit := 0, len(dst)+MaxSize
	for i := plainEnd(s, 0); i < len(s); i = plainEnd(s, i) {
		c := s[i]
		if c >= utf8.RuneSelf {
			_, size := utf8.DecodeRuneInString(s[i:])
			if size == 1 {
				return nil, notText("JSON")
			}
			i += size
			continue
		}
		if len(dst) > limit {
			return nil, fault.New(fault.BadOutput, "the output is %s", overLimit)
		}
		dst = append(dst, s[start:i]...)
		if short := strings.IndexByte("\"\\\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\nrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
		i++
		start = i
	}
	return append(append(dst, s[start:]...), '"'), nil
}

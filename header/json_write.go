package header

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/format/jsonscan"
)

func appendJSON(buf []byte, m *Message, nested Nested) []byte {
	// Valid text cannot fail.
	buf, _ = jsonscan.AppendString(append(buf, `{"topic":`...), strings.ToValidUTF8(m.Topic, "\uFFFD"), math.MaxInt)
	buf = strconv.AppendInt(append(buf, `,"partition":`...), int64(m.Partition), 10)
	buf = strconv.AppendInt(append(buf, `,"offset":`...), m.Offset, 10)
	buf = strconv.AppendInt(append(buf, `,"timestamp":`...), m.Timestamp, 10)
	buf = nested.appendMember(append(buf, `,"key`...), m.Key, nested.Key)
	buf = nested.appendMember(append(buf, `,"value`...), m.Value, nested.Value)
	buf = append(buf, `,"headers":[`...)
	for i, field := range m.Headers {
		if i > 0 {
			buf = append(buf, ',')
		}
		key := field.Key
		if key == nil {
			key = []byte{} // Kafka has no null header key
		}
		buf = appendMember(append(buf, `{"key`...), key)
		buf = appendMember(append(buf, `,"value`...), field.Value)
		buf = append(buf, '}')
	}
	return append(buf, "]}\n"...)
}

// appendMember finishes a member whose name has been begun, since bytes that
// are not text change the name.
func appendMember(buf, data []byte) []byte {
	if data == nil {
		return append(buf, `":null`...)
	}
	if quoted, err := jsonscan.AppendString(append(buf, `":`...), jsonscan.View(data), math.MaxInt); err == nil {
		return quoted
	}
	buf = base64.StdEncoding.AppendEncode(append(buf, `_base64":"`...), data)
	return append(buf, '"')
}

func (n Nested) appendMember(buf, data []byte, isJSON bool) []byte {
	if !isJSON || len(data) == 0 || n.Unsure && (!json.Valid(data) || !utf8.Valid(data)) {
		return appendMember(buf, data)
	}
	buf = append(append(buf, `":`...), data...)
	// Outside strings a line break is only space, and inside them JSON has none.
	if own := buf[len(buf)-len(data):]; bytes.IndexByte(own, '\n') >= 0 {
		for i, c := range own {
			if c == '\n' || c == '\r' {
				own[i] = ' '
			}
		}
	}
	return buf
}

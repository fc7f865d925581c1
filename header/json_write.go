package header

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"

	"kafka-adapter/internal/format/jsonscan"
)

func appendJSON(buf []byte, m *Message) []byte {
	// Valid text cannot fail.
	buf, _ = jsonscan.AppendString(append(buf, `{"topic":`...), strings.ToValidUTF8(m.Topic, "\uFFFD"), math.MaxInt)
	buf = strconv.AppendInt(append(buf, `,"partition":`...), int64(m.Partition), 10)
	buf = strconv.AppendInt(append(buf, `,"offset":`...), m.Offset, 10)
	buf = strconv.AppendInt(append(buf, `,"timestamp":`...), m.Timestamp, 10)
	buf = appendMember(append(buf, `,"key`...), m.Key)
	buf = appendMember(append(buf, `,"value`...), m.Value)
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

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

// jsonStart is how the last line began, up to its key. The next line mostly differs only in its offset's last two digits.
type jsonStart struct {
	topic                  []byte // a copy, since a reader may reuse the memory of a name
	partition              int32
	hundreds, timestamp    int64
	text                   []byte
	offsetStart, offsetEnd int // in text
}

func (s *jsonStart) append(buf []byte, m *Message) []byte {
	if m.Offset < 100 || m.Offset/100 != s.hundreds || m.Timestamp != s.timestamp || m.Partition != s.partition || m.Topic != string(s.topic) {
		s.set(m)
		return append(buf, s.text...)
	}
	at, units := len(buf)+s.offsetEnd-2, byte(m.Offset%100)
	buf = append(buf, s.text...)
	buf[at], buf[at+1] = '0'+units/10, '0'+units%10
	return buf
}

func (s *jsonStart) set(m *Message) {
	if s.text == nil || m.Topic != string(s.topic) || m.Partition != s.partition {
		s.topic, s.partition = append(s.topic[:0], m.Topic...), m.Partition
		// Valid text cannot fail.
		s.text, _ = jsonscan.AppendString(append(s.text[:0], `{"topic":`...), strings.ToValidUTF8(m.Topic, "\uFFFD"), math.MaxInt)
		s.text = append(strconv.AppendInt(append(s.text, `,"partition":`...), int64(m.Partition), 10), `,"offset":`...)
		s.offsetStart = len(s.text)
	}
	s.hundreds, s.timestamp = m.Offset/100, m.Timestamp
	s.text = strconv.AppendInt(s.text[:s.offsetStart], m.Offset, 10)
	s.offsetEnd = len(s.text)
	s.text = append(strconv.AppendInt(append(s.text, `,"timestamp":`...), m.Timestamp, 10), `,"key`...)
}

// appendJSON finishes the line that a jsonStart has begun.
func appendJSON(buf []byte, m *Message, nested Nested) []byte {
	buf = nested.appendMember(buf, m.Key, nested.Key)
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

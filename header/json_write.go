package header

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"unicode/utf8"
)

func appendJSON(buf []byte, m *Message) []byte {
	buf = append(buf, `{"topic":`...)
	if utf8.ValidString(m.Topic) {
		buf = appendQuoted(buf, m.Topic)
	} else {
		buf = appendQuoted(buf, bytes.ToValidUTF8([]byte(m.Topic), []byte("\uFFFD")))
	}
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
	switch {
	case data == nil:
		return append(buf, `":null`...)
	case utf8.Valid(data):
		return appendQuoted(append(buf, `":`...), data)
	default:
		buf = base64.StdEncoding.AppendEncode(append(buf, `_base64":"`...), data)
		return append(buf, '"')
	}
}

// special marks the bytes that cannot stand for themselves in a JSON string.
var special = func() (table [256]bool) {
	for c := range ' ' {
		table[c] = true
	}
	table['"'], table['\\'] = true, true
	return table
}()

func appendQuoted[Text string | []byte](buf []byte, text Text) []byte {
	const hex = "0123456789abcdef"
	buf = append(buf, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if !special[c] {
			continue
		}
		buf = append(buf, text[start:i]...)
		start = i + 1
		switch c {
		case '"', '\\':
			buf = append(buf, '\\', c)
		case '\n':
			buf = append(buf, `\n`...)
		case '\r':
			buf = append(buf, `\r`...)
		case '\t':
			buf = append(buf, `\t`...)
		default:
			buf = append(buf, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(append(buf, text[start:]...), '"')
}

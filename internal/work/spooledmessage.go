package work

import "kafka-adapter/header"

// appendMessage writes the body of a message's record. Its topic is in its queue.
func appendMessage(dst []byte, m *header.Message) []byte {
	dst = native.AppendUint32(dst, uint32(m.Partition))
	dst = native.AppendUint64(dst, uint64(m.Timestamp))
	dst = appendNullable(appendNullable(dst, m.Key), m.Value)
	for _, field := range m.Headers {
		dst = appendNullable(appendNullable(dst, field.Key), field.Value)
	}
	return dst
}

// readMessage is the reverse of appendMessage. It reuses m's list of headers.
func readMessage(body []byte, m *header.Message) {
	m.Partition, m.Timestamp = int32(native.Uint32(body)), int64(native.Uint64(body[4:]))
	m.Key, body = readNullable(body[12:])
	m.Value, body = readNullable(body)
	for m.Headers = m.Headers[:0]; len(body) > 0; {
		var field header.Field
		field.Key, body = readNullable(body)
		field.Value, body = readNullable(body)
		m.Headers = append(m.Headers, field)
	}
}

func appendNullable(dst, data []byte) []byte {
	if data == nil {
		return native.AppendUint32(dst, 0)
	}
	return append(native.AppendUint32(dst, uint32(len(data)+1)), data...)
}

func readNullable(data []byte) (value, rest []byte) {
	size := native.Uint32(data)
	if size == 0 {
		return nil, data[4:]
	}
	return data[4 : 3+size], data[3+size:]
}

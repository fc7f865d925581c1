package work

import "kafka-adapter/header"

// Record is one pending write of a unit: a message, or some bytes. It is valid during the call that it is given to.
type Record struct {
	Route Route
	// Unit is its unit's index in the Batch, and Number its own within that unit.
	Unit, Number int
	// Origin is the partition whose messages led to it, if that is a single one.
	Origin Partition
	// Topic is set for a message, which Message then reads from Data.
	Topic string
	Data  []byte
	// More says that Data is only a part, and that the route's next Record goes on with it.
	More bool
}

// Message fills in m, and reuses its list of headers.
func (r *Record) Message(m *header.Message) {
	m.Topic = r.Topic
	m.Partition = int32(native.Uint32(r.Data))
	m.Timestamp = int64(native.Uint64(r.Data[4:]))
	rest := r.Data[12:]
	m.Key, rest = readNullable(rest)
	m.Value, rest = readNullable(rest)
	m.Headers = m.Headers[:0]
	for len(rest) > 0 {
		var field header.Field
		field.Key, rest = readNullable(rest)
		field.Value, rest = readNullable(rest)
		m.Headers = append(m.Headers, field)
	}
}

// appendMessage writes the Data of a message's record. Its topic is in its queue.
func appendMessage(dst []byte, m *header.Message) []byte {
	dst = native.AppendUint32(dst, uint32(m.Partition))
	dst = native.AppendUint64(dst, uint64(m.Timestamp))
	dst = appendNullable(appendNullable(dst, m.Key), m.Value)
	for _, field := range m.Headers {
		dst = appendNullable(appendNullable(dst, field.Key), field.Value)
	}
	return dst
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

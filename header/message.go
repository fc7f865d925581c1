package header

// AnyPartition in Message.Partition leaves the choice to the partitioner.
const AnyPartition = -1

// Message is one Kafka message. A nil Key, Value or header value is Kafka's
// null, which is not the same as an empty one.
type Message struct {
	Topic     string
	Partition int32
	Offset    int64
	// Timestamp is in milliseconds since the epoch. On PUT, 0 or less means now.
	Timestamp int64
	Key       []byte
	Value     []byte
	Headers   []Field
}

// Field is one Kafka header. A message keeps their order and their repeats.
type Field struct {
	Key   []byte
	Value []byte
}

// Size is the number of bytes in the key, the value and the headers.
func (m *Message) Size() int {
	size := len(m.Key) + len(m.Value)
	for _, field := range m.Headers {
		size += len(field.Key) + len(field.Value)
	}
	return size
}

// Clone returns a copy that shares no memory with m. Readers reuse their
// buffers, so clone a message to keep it past the next read.
func (m *Message) Clone() Message {
	store := make([]byte, 0, m.Size())
	keep := func(data []byte) []byte {
		if data == nil {
			return nil
		}
		start := len(store)
		store = append(store, data...)
		return store[start:len(store):len(store)]
	}
	clone := *m
	clone.Key, clone.Value, clone.Headers = keep(m.Key), keep(m.Value), nil
	if len(m.Headers) > 0 {
		clone.Headers = make([]Field, len(m.Headers))
		for i, field := range m.Headers {
			clone.Headers[i] = Field{Key: keep(field.Key), Value: keep(field.Value)}
		}
	}
	return clone
}

package record

import "kafka-adapter/header"

// Message returns m as rules see it, with value as its decoded content. Of
// headers with the same name, the last one counts.
func Message(a *Arena, m *header.Message, value Value) Value {
	return KeyedMessage(a, m, nullable(a, m.Key), value)
}

// KeyedMessage is Message with a key that has been decoded too.
func KeyedMessage(a *Arena, m *header.Message, key, value Value) Value {
	headers := Builder{Fields: a.Fields(len(m.Headers))[:0]}
	for _, field := range m.Headers {
		headers.Set(a.Borrow(field.Key), nullable(a, field.Value))
	}
	fields := a.Fields(7)
	fields[0].Set("value", value)
	fields[1].Set("key", key)
	fields[2].Set("topic", NewText(m.Topic))
	fields[3].Set("partition", NewInt(int64(m.Partition)))
	fields[4].Set("offset", NewInt(m.Offset))
	fields[5].Set("timestamp", NewInt(m.Timestamp))
	fields[6].Set("headers", NewObject(headers.Fields))
	return NewObject(fields).marked(markMessage)
}

func nullable(a *Arena, data []byte) Value {
	if data == nil {
		return Value{}
	}
	return NewUntyped(a.Borrow(data))
}

package burst

import (
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/mapping"
)

// copiesWhole reports whether a map without logic can pass its messages on as they are.
func copiesWhole(m *mapping.Map) bool {
	if m.Logic != mapping.PassThrough {
		return false
	}
	in, onto := m.First(), m.Outputs[0].Traits().Shape
	raw := in.Stream == "" || in.Stream == header.Raw
	return onto != nil && raw && in.Shape.Layout.Version == 0 && onto.Layout.Version == 0 && in.Shape.Layout.Logical == onto.Layout.Logical
}

// pass copies input 1 to output 1, as a program that changes nothing would.
func (b *Burst) pass() error {
	if b.runner.copiesWhole {
		return b.copyMessages()
	}
	b.passed.Reset()
	if err := (streams{b}).Input(1, &b.passed); err != nil {
		return err
	}
	return streams{b}.Output(1, &b.passed)
}

// copyMessages keeps what bare payloads would lose: keys, headers, timestamps,
// tombstones and empty values.
func (b *Burst) copyMessages() error {
	for i := range b.Messages {
		m := &b.Messages[i]
		b.copied = header.Message{Partition: header.AnyPartition, Timestamp: m.Timestamp, Key: m.Key, Value: m.Value, Headers: m.Headers}
		if err := b.senders[0].Send(&b.copied); err != nil {
			return card.About(b.runner.Map.Outputs[0], err)
		}
	}
	return nil
}

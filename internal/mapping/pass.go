package mapping

import (
	"bytes"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/write"
)

// pass copies input 1 to output 1, as a program that changes nothing would.
func (b *burst) pass() error {
	in, out, to := b.inputs[0], b.outputs[0], &b.destinations[0]
	if to.file != nil {
		return b.Input(1, fileWriter{b, to})
	}
	from, onto := in.consumer.Layout, out.producer.Layout
	if isRaw(in.stream) && from.Version == 0 && onto.Version == 0 && from.Logical == onto.Logical {
		return b.copyMessages(out, to.target)
	}
	stream := bytes.NewBuffer(b.value[:0])
	if err := b.Input(1, stream); err != nil {
		return err
	}
	b.value = stream.Bytes()
	return b.Output(1, stream)
}

// copyMessages keeps what bare payloads would lose: keys, headers, timestamps,
// tombstones and empty values.
func (b *burst) copyMessages(out *output, target *write.Target) error {
	for i := range b.messages {
		m := &b.messages[i]
		b.out = header.Message{Partition: header.AnyPartition, Timestamp: m.Timestamp, Key: m.Key, Value: m.Value, Headers: m.Headers}
		if err := b.send(target, &b.tally[0]); err != nil {
			return about(out, err)
		}
	}
	return nil
}

package kafka

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema"
)

// sender queues one burst's messages.
type sender struct {
	burst   *card.Burst
	env     *card.Env
	tally   *card.Traffic
	message header.Message
	draft   schema.Draft

	settings *commands.Producer
	feedback *feedback   // may be nil
	passed   destination // the latest that checkFeedback has allowed
}

// send queues s.message.
func (s *sender) send(target *write.Target) error {
	if err := s.checkFeedback(); err != nil {
		return err
	}
	s.draft.Rehearsal = !s.env.Live()
	s.draft.Offline = s.env.Offline()
	if err := target.Encode(s.burst.Context, &s.draft, &s.message); err != nil {
		return err
	}
	s.tally.Add(len(s.message.Value))
	return target.Put(s.burst.Unit, &s.message)
}

// sendAll queues the messages of a stream as put would. Those without a key get key.
func (s *sender) sendAll(reader *header.Reader, target *write.Target, key []byte) error {
	for {
		err := reader.Read(&s.message)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case fault.KindOf(err) == fault.BadInput:
			return fault.New(fault.BadOutput, "%w", err)
		case err != nil:
			return fault.Default(fault.TargetDown, err)
		}
		if s.message.Key == nil {
			s.message.Key = key
		}
		if err := s.send(target); err != nil {
			return err
		}
	}
}

// emitter makes the messages of an output card.
type emitter struct {
	sender
	out    *OutputCard
	target *write.Target

	value  []byte
	labels []byte // the key and the headers of the message
	fields []header.Field
	stream *header.Reader
}

// Send implements card.Sender.
func (e *emitter) Send(m *header.Message) error {
	e.message = *m
	return e.send(e.target)
}

func (e *emitter) Stream(r io.Reader) error {
	settings, shape := e.out.settings, e.out.spec.Stream
	if e.stream == nil {
		e.stream = header.NewReader(r, header.Options{Format: shape, Layout: settings.Layout, Warn: e.env.WarnOnce, Nested: schema.Nested(settings.Schemas)})
	}
	e.stream.Reset(r)
	var key []byte
	framed := (shape == "" || shape == header.Raw) && settings.Layout.Version != 0
	if shape != header.JSON && !framed { // those two carry keys of their own
		key = e.inheritedKey()
	}
	return e.sendAll(e.stream, e.target, key)
}

func (e *emitter) Value(v record.Value) error {
	if v.IsNil() && !e.out.tombstone {
		return nil
	}
	if err := e.compose(v); err != nil {
		return err
	}
	return e.send(e.target)
}

// compose makes e.message.
func (e *emitter) compose(v record.Value) error {
	out := e.out
	e.labels, e.fields = e.labels[:0], e.fields[:0]
	key, keyToEncode, err := e.key()
	if err != nil {
		return fmt.Errorf("key: %w", err)
	}
	for _, rule := range out.headers {
		if err := rule.Each(&e.burst.State, e.addHeader); err != nil {
			return fmt.Errorf("headers: %w", err)
		}
	}
	topic, timestamp, err := e.route()
	if err != nil {
		return err
	}
	e.message = header.Message{Topic: topic, Partition: header.AnyPartition, Timestamp: timestamp, Key: key}
	if len(e.fields) > 0 {
		e.message.Headers = e.fields
	}
	if out.settings.Schemas.Value.Mode != "" {
		e.draft.Value = v // send encodes it
	} else if !v.IsNil() {
		e.message.Value, err = e.encode(v)
		if err != nil {
			return err
		}
		e.value = e.message.Value
	}
	e.draft.Key = keyToEncode
	return nil
}

// key returns the key as bytes or, under -KHM, as the value that its rule gave.
func (e *emitter) key() (data []byte, toEncode record.Value, _ error) {
	if e.out.key == nil {
		return e.inheritedKey(), toEncode, nil
	}
	key, err := e.out.key.Eval(&e.burst.State)
	if err != nil || e.out.settings.Schemas.Key.Mode != "" {
		return nil, key, err
	}
	data, err = e.label(key)
	return data, toEncode, err
}

// inheritedKey is the key of input 1, unless the card has -KEY or the burst's messages disagree.
func (e *emitter) inheritedKey() []byte {
	messages := e.burst.Messages
	if len(messages) == 0 || e.out.settings.Key != nil {
		return nil
	}
	key := messages[0].Key
	for i := 1; i < len(messages); i++ {
		if !bytes.Equal(messages[i].Key, key) {
			return nil
		}
	}
	return key
}

// addHeader repeats the header for each item of a list.
func (e *emitter) addHeader(name string, v record.Value) error {
	values := []record.Value{v}
	if v.Kind() == record.List {
		values = v.Items()
	}
	start := len(e.labels)
	e.labels = append(e.labels, name...)
	key := e.labels[start:]
	for _, item := range values {
		value, err := e.label(item)
		if err != nil {
			return fmt.Errorf("%s: %w", record.Excerpt(name), err)
		}
		e.fields = append(e.fields, header.Field{Key: key, Value: value})
	}
	return nil
}

// label returns v as plain text, or nil for nil. Earlier labels stay valid when
// the buffer grows, as they keep pointing into its old array.
func (e *emitter) label(v record.Value) ([]byte, error) {
	if v.IsNil() {
		return nil, nil
	}
	start := len(e.labels)
	labels, err := record.AppendText(e.labels, v)
	if err != nil {
		return nil, fault.Hint(err, "pick a field of it, or wrap it in toJSON")
	}
	e.labels = labels
	return labels[start:], nil
}

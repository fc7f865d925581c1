package maptest

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"kafka-adapter/header"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
)

// writtenTo returns what went to a card, or else to a topic or a file of that name.
func writtenTo(outcome *mapOutcome, name string) *cardOutcome {
	if card := outcome.Cards[name]; card != nil {
		return card
	}
	if data, found := outcome.Files[name]; found {
		return &cardOutcome{cardInfo: cardInfo{Format: plain.Bytes}, Data: data}
	}
	return &cardOutcome{cardInfo: topicCard, Sent: outcome.Topics[name]}
}

// namesIn lists the cards, and the topics and files that PUT has written.
func namesIn(outcome *mapOutcome) []string {
	names := slices.Sorted(maps.Keys(outcome.Cards))
	fromCards := map[string]int{}
	for _, card := range outcome.Cards {
		for _, m := range card.Sent {
			fromCards[m.Topic]++
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(outcome.Topics)) {
		if len(outcome.Topics[topic]) > fromCards[topic] && outcome.Cards[topic] == nil {
			names = append(names, topic)
		}
	}
	return append(names, slices.Sorted(maps.Keys(outcome.Files))...)
}

// observe returns what was written, in the shape of want and with only the
// fields that want has. What want says nothing of comes whole.
func observe(ctx context.Context, written *cardOutcome, want record.Value) (record.Value, error) {
	if written.Operations {
		return observeOperations(written.Data, want)
	}
	if want.Kind() == record.Object || want.IsNil() && !written.Messages && written.Format.Document && utf8.Valid(written.Data) {
		data := written.Data
		if written.Framed != nil {
			data = written.Framed
		}
		for _, m := range written.Sent {
			data = append(data, m.Value...)
		}
		return object("text", textOf(ctx, data, written.cardInfo)), nil
	}
	var messages []record.Value
	for i := range written.Sent {
		messages = append(messages, observeMessage(ctx, &written.Sent[i], written.cardInfo, itemOf(want, i)))
	}
	if len(written.Data) > 0 && written.Format.Opaque {
		messages = append(messages, observeMessage(ctx, &header.Message{Value: written.Data}, written.cardInfo, itemOf(want, 0)))
	} else if len(written.Data) > 0 {
		reader := written.Codec.NewReader(bytes.NewReader(written.Data), func(string) {})
		for {
			read, err := reader.Read(ctx, nil)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return record.Value{}, fmt.Errorf("reading back what was written: %w", err)
			}
			messages = append(messages, narrow(object("value", read.Value), itemOf(want, len(messages))))
		}
	}
	return record.NewList(messages), nil
}

func observeMessage(ctx context.Context, m *header.Message, card cardInfo, want record.Value) record.Value {
	wantedValue, _ := want.Get("value")
	wantedKey, _ := want.Get("key")
	wantedHeaders, _ := want.Get("headers")
	key := label(m.Key)
	if wantedKey.Kind() == record.Object || wantedKey.Kind() == record.List {
		key = payload(ctx, m.Key, topicCard, wantedKey)
	}
	var fields []record.Field
	add := func(name string, v record.Value, byDefault bool) {
		if _, wanted := want.Get(name); wanted || byDefault && want.IsNil() {
			fields = append(fields, record.Field{Name: name, Value: v})
		}
	}
	add("topic", record.NewText(m.Topic), card.Name != "" && m.Topic != "")
	add("partition", record.NewInt(int64(m.Partition)), m.Topic != "" && m.Partition >= 0)
	add("timestamp", record.NewInt(m.Timestamp), m.Timestamp > 0)
	add("key", key, m.Key != nil && utf8.Valid(m.Key))
	add("key_base64", encoded(m.Key), !utf8.Valid(m.Key))
	add("headers", headersOf(m, wantedHeaders), len(m.Headers) > 0)
	add("value", payload(ctx, m.Value, card, wantedValue), utf8.Valid(m.Value) || card.Encoding != "")
	add("value_base64", encoded(m.Value), !utf8.Valid(m.Value) && card.Encoding == "")
	return narrow(record.NewObject(fields), want)
}

// payload decodes a value as its card would, or as JSON if the card does not
// look into it. Text in a test stands for the message as it is written.
func payload(ctx context.Context, data []byte, card cardInfo, want record.Value) record.Value {
	if data == nil {
		return record.Value{}
	}
	text := textOf(ctx, data, card)
	var value record.Value
	var err error
	if card.Format.Opaque || card.Format == plain.Text {
		value, err = json.Parse(nil, text.Text())
	} else {
		value, err = format.Decode(ctx, card.Codec, nil, data)
	}
	switch {
	case err != nil || value.IsNil() || want.Kind() == record.Text:
		return text
	case want.IsNil() && value.Kind() == record.Text:
		return text
	case card.Format.Rows && want.Kind() == record.Object && len(value.Items()) == 1:
		return value.Items()[0]
	}
	return value
}

func textOf(ctx context.Context, data []byte, card cardInfo) record.Value {
	if card.Encoding != "" {
		if codec, err := plain.TextIn(card.Encoding); err == nil {
			if text, err := codec.Decode(ctx, nil, data); err == nil {
				return text
			}
		}
	}
	return record.NewUntyped(string(data))
}

func label(data []byte) record.Value {
	if data == nil {
		return record.Value{}
	}
	return record.NewUntyped(string(data))
}

func encoded(data []byte) record.Value {
	if data == nil {
		return record.Value{}
	}
	return record.NewUntyped(base64.StdEncoding.EncodeToString(data))
}

// headersOf returns an object, in which a repeated header is a list. If want
// is a list, as get --format json writes it, so is the result.
func headersOf(m *header.Message, want record.Value) record.Value {
	if len(m.Headers) == 0 && want.IsNil() {
		return record.Value{}
	}
	var fields []record.Field
	for _, h := range m.Headers {
		name, value := string(h.Key), label(h.Value)
		switch i := slices.IndexFunc(fields, func(f record.Field) bool { return f.Name == name }); {
		case i < 0 || want.Kind() == record.List:
			fields = append(fields, record.Field{Name: name, Value: value})
		case fields[i].Value.Kind() == record.List:
			fields[i].Value = record.NewList(append(slices.Clone(fields[i].Value.Items()), value))
		default:
			fields[i].Value = record.NewList([]record.Value{fields[i].Value, value})
		}
	}
	if want.Kind() == record.List {
		return headerList(record.NewObject(fields))
	}
	return record.NewObject(fields)
}

func object(name string, v record.Value) record.Value {
	return record.NewObject([]record.Field{{Name: name, Value: v}})
}

// itemOf returns an item of a list, or nil.
func itemOf(list record.Value, i int) record.Value {
	if items := list.Items(); i < len(items) {
		return items[i]
	}
	return record.Value{}
}

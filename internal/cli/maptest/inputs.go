package maptest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
)

// topicCard stands for a topic that GET reads, which has no card and so no format.
var topicCard = cardInfo{Format: plain.Bytes, Messages: true}

func (f *File) readInputs(given yamlfile.Value, cards []cardInfo) map[string]inputData {
	inputs := map[string]inputData{}
	for _, entry := range given.Entries() {
		if card, found := find(cards, entry.Key); found {
			inputs[entry.Key] = f.readContent(entry.Value, card)
		} else {
			entry.Value.Check(unknownCard(entry.Key, "has no input", cards))
		}
	}
	for _, card := range cards {
		if _, found := inputs[card.Name]; !found && card.Required {
			given.Check(fault.Hint(fmt.Errorf("the input %s has no file of its own to read", card.Name), "give it under inputs; [] is no message"))
		}
	}
	return inputs
}

func (f *File) readGets(given yamlfile.Value) map[string][]header.Message {
	gets := map[string][]header.Message{}
	for _, entry := range given.Entries() {
		if entry.Value.IsMapping() {
			entry.Value.Fields("messages")
		}
		content := f.readContent(entry.Value, topicCard)
		var err error
		if content.Path != "" {
			content.Data, err = os.ReadFile(content.Path)
			entry.Value.Check(err)
		}
		gets[entry.Key], err = parseMessages(content.Data, entry.Key)
		entry.Value.Check(err)
	}
	return gets
}

// parseMessages reads what get --format json writes. A message without a topic gets this one.
func parseMessages(data []byte, topic string) (messages []header.Message, _ error) {
	reader := header.NewReader(bytes.NewReader(data), header.Options{Format: header.JSON})
	for {
		var m header.Message
		if err := reader.Read(&m); errors.Is(err, io.EOF) {
			return messages, nil
		} else if err != nil {
			return nil, err
		}
		m.Topic, m.Partition = topic, max(m.Partition, 0)
		messages = append(messages, m.Clone())
	}
}

func (f *File) readContent(value yamlfile.Value, card cardInfo) inputData {
	switch {
	case !value.IsMapping() && card.Tabular:
		return inputData{Rows: readGivenRows(value)}
	case !value.IsMapping() && card.Messages:
		return inputData{Data: jsonLines(listOfMessages(value), card), Messages: true}
	case !value.IsMapping():
		return inputData{Data: fileOf(listOfMessages(value), card)}
	}
	entries := value.Entries()
	if len(entries) != 1 || slices.Contains(MessageKeys, entries[0].Key) {
		value.Fail("expected a list of messages, or one of %s", strings.Join(ContentKeys, ", "))
	}
	fields := value.Fields(ContentKeys...)
	if text := fields.Get("text"); text.Present() {
		data, err := encodeText(text.Text(), card)
		text.Check(err)
		return inputData{Data: data}
	}
	path, messages := fields.Get("messages"), true
	if !path.Present() {
		path, messages = fields.Get("file"), false
	}
	content := inputData{Path: f.resolve(path), Messages: messages}
	_, err := os.Stat(content.Path)
	path.Check(err)
	return content
}

func listOfMessages(value yamlfile.Value) (messages []yamlfile.Fields) {
	if !value.IsList() {
		value.Check(fault.Hint(errors.New("expected a list of messages"), "write [{value: ...}], or [] for none"))
		return nil
	}
	for _, item := range value.List() {
		messages = append(messages, item.Required().Fields(MessageKeys...))
	}
	return messages
}

// messageFields returns the fields that are written, those with null too.
func messageFields(message yamlfile.Fields) (fields []record.Field) {
	for _, key := range MessageKeys {
		if value := message.Get(key); value.Present() || value.Blank() {
			fields = append(fields, record.Field{Name: key, Value: valueOf(value)})
		}
	}
	return fields
}

// valueOf reads YAML as JSON would be read. What JSON would not take for a number, such as 007, is text.
func valueOf(v yamlfile.Value) record.Value {
	switch {
	case !v.Present():
		return record.Value{}
	case v.IsList():
		var items []record.Value
		for _, item := range v.List() {
			items = append(items, valueOf(item))
		}
		return record.NewList(items)
	case v.IsMapping():
		var fields []record.Field
		for _, entry := range v.Entries() {
			fields = append(fields, record.Field{Name: entry.Key, Value: valueOf(entry.Value)})
		}
		return record.NewObject(fields)
	}
	if v.Quoted() {
		return record.NewText(v.Text())
	}
	return bareValue(v.Text())
}

// bareValue reads a value that has no quotes.
func bareValue(text string) record.Value {
	if text == strings.TrimSpace(text) {
		if parsed, err := json.Parse(nil, strings.ToLower(text)); err == nil && (parsed.Kind() == record.Number || parsed.Kind() == record.Bool) {
			return parsed
		}
	}
	return record.NewText(text)
}

// jsonLines writes messages as get --format json would, and numbers those that have no offset.
func jsonLines(messages []yamlfile.Fields, card cardInfo) []byte {
	var lines bytes.Buffer
	writer := header.NewWriter(&lines, header.Options{Format: header.JSON})
	for i, message := range messages {
		m, err := messageOf(message, card)
		if !message.Get("offset").Present() {
			m.Offset = int64(i)
		}
		message.Check(errors.Join(err, writer.Write(&m), writer.Flush()))
	}
	return lines.Bytes()
}

// messageOf leaves all but the card's format to the reader of JSON Lines, so that both take the same fields.
func messageOf(message yamlfile.Fields, card cardInfo) (m header.Message, err error) {
	if value := message.Get("value"); !value.Present() && !value.Blank() && !message.Get("value_base64").Present() {
		return m, fault.Hint(errors.New("the message has no value"), "write value: null for a tombstone")
	}
	fields := messageFields(message)
	for i := range fields {
		if fields[i].Name == "headers" {
			fields[i].Value = headerList(fields[i].Value)
		}
	}
	line, err := json.Append(nil, record.NewObject(fields))
	if err != nil {
		return m, err
	}
	if err := header.NewReader(bytes.NewReader(line), header.Options{Format: header.JSON}).Read(&m); err != nil {
		if cause := errors.Unwrap(errors.Unwrap(err)); cause != nil {
			err = cause // its line and column are not the file's
		}
		return header.Message{}, err
	}
	m.Partition = max(m.Partition, 0)
	switch value := valueOf(message.Get("value")); {
	case value.IsNil() || card.Format.Opaque:
	case value.Kind() == record.Text || card.Format == plain.Text:
		m.Value, err = encodeText(string(m.Value), card)
	default:
		m.Value, err = card.Codec.Encode(context.Background(), []byte{}, value)
	}
	return m, err
}

// headerList turns {name: [a, b]} into two headers.
func headerList(headers record.Value) record.Value {
	if headers.Kind() != record.Object {
		return headers
	}
	var list []record.Value
	for _, field := range headers.Fields() {
		values := []record.Value{field.Value}
		if field.Value.Kind() == record.List {
			values = field.Value.Items()
		}
		for _, value := range values {
			list = append(list, record.NewObject([]record.Field{{Name: "key", Value: record.NewText(field.Name)}, {Name: "value", Value: value}}))
		}
	}
	return record.NewList(list)
}

// encodeText returns text in the card's encoding.
func encodeText(text string, card cardInfo) ([]byte, error) {
	if card.Encoding == "" {
		return []byte(text), nil
	}
	codec, err := plain.TextIn(card.Encoding)
	if err != nil {
		return nil, err
	}
	return codec.Encode(context.Background(), []byte{}, record.NewText(text))
}

// fileOf writes records as a file of the card's format.
func fileOf(records []yamlfile.Fields, card cardInfo) []byte {
	file := wrap.For(card.Codec, format.File{}).New()
	var data []byte
	for i, item := range records {
		if len(item.Entries()) != 1 || !item.Get("value").Present() {
			item.Fail("%s is a file, whose records have only a value", card.Name)
		}
		if i > 0 && card.Format.Document {
			item.Fail("a file of the format %s holds one record", card.Format.Name)
		}
		value := valueOf(item.Get("value"))
		if value.Kind() == record.Text && card.Format.Document {
			document, err := encodeText(value.Text(), card)
			item.Check(err)
			return document
		}
		body, err := card.Codec.AppendBody(nil, value)
		if err == nil && len(body) > 0 {
			data, err = file.Append(data, body)
		}
		item.Check(err)
	}
	if len(records) == 0 {
		return nil
	}
	skipped, err := encodeText(strings.Repeat("-\n", card.Skip), card)
	records[0].Check(err)
	return slices.Concat(skipped, data)
}

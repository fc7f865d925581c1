package adapter

import (
	"bytes"
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/fault"
)

// Get returns the bytes that `kafka-adapter get` would write: payloads, or
// frames under -HDR and -LMM. With no message it returns nil.
//
// A later Get on the same topics goes on where this one ended. After an error,
// Rollback, so that no message is committed unseen.
func (s *Session) Get(ctx context.Context, commandString string) ([]byte, error) {
	settings, messages, err := s.read(ctx, commandString)
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	out := bytes.NewBuffer([]byte{})
	writer := header.NewWriter(out, header.Options{Layout: settings.Layout, Warn: func(text string) { s.log.Warn(text) }})
	for i := 0; i < len(messages) && err == nil; i++ {
		err = writer.Write(&messages[i])
	}
	if err == nil {
		err = writer.Flush()
	}
	if err != nil {
		s.unusable = err
		return nil, err
	}
	return out.Bytes(), nil
}

// GetMessages is Get with the messages as values, which are the caller's to keep.
func (s *Session) GetMessages(ctx context.Context, commandString string) ([]header.Message, error) {
	_, messages, err := s.read(ctx, commandString)
	return messages, err
}

func (s *Session) read(ctx context.Context, text string) (*commands.Consumer, []header.Message, error) {
	settings, err := s.consumer(text)
	if err != nil {
		return nil, nil, err
	}
	reader, err := s.reader(settings)
	if err != nil {
		return nil, nil, err
	}
	s.unit.Enlist(reader)
	var messages []header.Message
	err = reader.Each(ctx, func(m *header.Message) error {
		messages = append(messages, m.Clone())
		return nil
	})
	if err == nil {
		return settings, messages, nil
	}
	if len(messages) > 0 || reader.TookBack() { // the caller will never see these
		s.unusable = fault.Hint(err, "roll back, since this GET had read messages that it could not return")
	}
	return nil, nil, err
}

func (s *Session) consumer(text string) (*commands.Consumer, error) {
	if settings := s.consumers[text]; settings != nil {
		return settings, nil
	}
	settings, err := commands.ParseConsumer(text, commands.Options{Resources: s.resources})
	if err != nil {
		return nil, err
	}
	if get.Endless(settings) {
		return nil, fault.Hint(fault.New(fault.Usage, "a GET with -QTY S and -LSN S would never return"), "give -LSN a number of seconds, or 0")
	}
	s.warn(settings.Warnings)
	remember(s.consumers, text, settings)
	return settings, nil
}

func (s *Session) reader(settings *commands.Consumer) (reader *get.Reader, err error) {
	reader = s.readers.Find(func(reader *get.Reader) bool { return reader.Continue(settings) })
	if reader == nil {
		if reader, err = get.NewReader(s.pool, settings, get.ReaderOptions{}); err != nil {
			return nil, err
		}
	}
	s.readers.Use(reader)
	return reader, nil
}

package adapter

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/write"
)

type output struct {
	text   string
	target *write.Target
	layout header.Layout
}

// Put queues data as `kafka-adapter put` would read it: one message, or under
// -HDR and -LMM any number of frames. Empty data queues nothing, and neither
// does a call that fails. Under -VHM or -KHM it takes JSON, and may wait for the registry.
func (s *Session) Put(commandString string, data []byte) error {
	return s.queue(commandString, func(out output) error {
		reader := header.NewReader(bytes.NewReader(data), header.Options{Layout: out.layout})
		for {
			var m header.Message
			err := reader.Read(&m)
			if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off frame
				return nil
			}
			if err == nil {
				err = s.put(out.target, &m)
			}
			if err != nil {
				return err
			}
		}
	})
}

// PutMessages queues copies of messages. -TP wins over a message's Topic. Its
// Partition counts only if its Topic is set and is the one written to, so a
// message with just a Key and a Value is placed by its key.
func (s *Session) PutMessages(commandString string, messages ...header.Message) error {
	return s.queue(commandString, func(out output) error {
		for _, m := range messages {
			if m.Topic == "" {
				m.Partition = header.AnyPartition
			}
			if err := s.put(out.target, &m); err != nil {
				return err
			}
		}
		return nil
	})
}

// Connect reaches the cluster of a PUT's command string and takes over its
// -TID. Call it before the first Get of a program that may have crashed: it
// ends the transaction that was left open, which holds up reading until then.
func (s *Session) Connect(ctx context.Context, commandString string) error {
	out, err := s.output(commandString)
	if err != nil {
		return err
	}
	return out.target.Connect(ctx)
}

func (s *Session) put(target *write.Target, m *header.Message) error {
	if err := target.EncodePatiently(context.Background(), &s.draft, m); err != nil {
		return err
	}
	return target.Put(&s.unit, m)
}

func (s *Session) queue(text string, put func(output) error) error {
	out, err := s.output(text)
	if err != nil {
		return err
	}
	out.target.Declare(&s.unit)
	mark := s.unit.Mark()
	if err := put(out); err != nil {
		return cmp.Or(err, s.unit.Undo(mark))
	}
	return nil
}

// output returns the output of a command string. It is valid until the next call.
func (s *Session) output(text string) (output, error) {
	if s.latest.target != nil && s.latest.text == text {
		return s.latest, nil
	}
	settings, err := s.producer(text)
	if err != nil {
		return output{}, err
	}
	target, err := s.pool.Target(settings)
	if err != nil {
		return output{}, err
	}
	if s.latest.target != nil {
		s.latest.target.Release()
	}
	s.latest = output{text: text, target: target, layout: settings.Layout}
	return s.latest, nil
}

func (s *Session) producer(text string) (*commands.Producer, error) {
	if settings := s.producers[text]; settings != nil {
		return settings, nil
	}
	settings, err := commands.ParseProducer(text, commands.Options{Resources: s.resources})
	if err != nil {
		return nil, err
	}
	s.warn(settings.Warnings)
	remember(s.producers, text, settings)
	return settings, nil
}

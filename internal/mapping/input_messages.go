package mapping

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/config/wildcard"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/work"
)

// hasMessages reports whether the card gives Kafka messages, and not a file's records.
func (in *input) hasMessages() bool { return in.medium == onKafka || in.captured }

// settings returns the commands that shape the card's messages, or nil.
func (in *input) settings() *commands.Consumer {
	if in.consumer != nil {
		return in.consumer
	}
	return in.replaced
}

// keepCommands lets a file that stands in for a topic come in the same batches.
// A program gets an ordinary file byte for byte, so there they do not count.
func (m *Map) keepCommands(in *input) {
	own := in.fields.Get("kafka")
	if in.medium == onKafka || !own.Present() || m.logic != byRules && !in.captured {
		return
	}
	var err error
	in.replaced, err = commands.ParseConsumer(m.commandsOf(&in.card, overrides.Card{}))
	// A run on a file need not have the resources that only a connection takes.
	if text := strings.ToUpper(own.Text()); err != nil && !in.integral && (strings.Contains(text, "-LM") || strings.Contains(text, "-LOGICAL")) {
		m.warn(in, "its records come one by one, as its commands cannot be read: "+err.Error())
	}
}

// capturedReader reads the messages that get --format json has written.
type capturedReader struct {
	in     *input
	reader *header.Reader
}

func newCapturedReader(in *input, file io.Reader) *capturedReader {
	return &capturedReader{in: in, reader: header.NewReader(file, header.Options{Format: header.JSON})}
}

// read fills in what a message that was written by hand leaves out.
func (c *capturedReader) read(m *header.Message) error {
	if err := c.reader.Read(m); err != nil {
		return c.in.readError(err)
	}
	m.Partition = max(m.Partition, 0)
	if settings := c.in.settings(); m.Topic == "" && settings != nil && len(settings.Topics) > 0 {
		m.Topic = wildcard.Example(settings.Topics[0].Name)
	}
	return nil
}

// each visits the messages up to the end of the file.
func (c *capturedReader) each(ctx context.Context, visit func(*header.Message) error) error {
	var m header.Message
	for ctx.Err() == nil {
		if err := c.read(&m); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(&m); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// nextCaptured is next for a card with messages: json.
func (f *fileInput) nextCaptured() (event, error) {
	if err := f.captured.read(&f.message[0]); err != nil {
		return event{}, err
	}
	f.tally.add(len(f.message[0].Value))
	e := event{messages: f.message[:]}
	_, err := fmt.Sscanf(f.captured.reader.Position(), "line %d", &e.line)
	return e, err
}

// batchInput gathers a file's records or messages as -LMC and -LMS would on Kafka.
type batchInput struct {
	*fileInput
	ahead *event // read, but too large for the batch before
	ended bool
}

// inBatches returns f, gathered if the card's commands ask for logical messages.
func (f *fileInput) inBatches() eventReader {
	if f.in.integral || !f.in.listed() {
		return f
	}
	return &batchInput{fileInput: f}
}

func (b *batchInput) next(ctx context.Context, _ *record.Arena) (event, error) {
	var batch event
	var values []record.Value
	for limit := (work.Logical{Limits: get.Batching(b.in.replaced)}); !b.ended && (limit.Count == 0 || !limit.Full()); b.ahead = nil {
		if b.ahead == nil {
			e, err := b.fileInput.next(ctx, nil)
			if b.ended = errors.Is(err, io.EOF); b.ended {
				break
			} else if err != nil {
				return event{}, err
			}
			b.ahead = &e
		}
		if !limit.Add(&b.message[0]) {
			break
		}
		if limit.Count == 1 {
			batch.line = b.ahead.line
		}
		if b.in.captured {
			batch.messages = append(batch.messages, b.message[0].Clone())
		} else {
			values = append(values, b.ahead.value)
		}
	}
	if len(batch.messages)+len(values) == 0 {
		return event{}, io.EOF
	}
	batch.value = record.NewList(values)
	return batch, nil
}

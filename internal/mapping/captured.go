package mapping

import (
	"cmp"
	"context"
	"errors"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
)

// CapturedReader reads the messages that get --format json has written.
type CapturedReader struct {
	content *card.Content
	reader  *header.Reader
	topic   string
}

// ReadCaptured returns the reader for a card with messages: json.
func (in *InputCard) ReadCaptured(content *card.Content) *CapturedReader {
	c := &CapturedReader{content: content, reader: header.NewReader(content.Bytes, header.Options{Format: header.JSON})}
	if in.Shape != nil {
		c.topic = in.Shape.Topic
	}
	return c
}

// Read returns the message's line. It fills in what a message that was written by hand leaves out.
func (c *CapturedReader) Read(m *header.Message) (line int, _ error) {
	if err := c.reader.Read(m); err != nil {
		return 0, ReadError(c.content, err)
	}
	m.Partition = max(m.Partition, 0)
	m.Topic = cmp.Or(m.Topic, c.topic)
	return c.reader.Line(), nil
}

// Each visits the messages up to the end of the file.
func (c *CapturedReader) Each(ctx context.Context, visit func(*header.Message) error) error {
	var m header.Message
	for ctx.Err() == nil {
		_, err := c.Read(&m)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(&m)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

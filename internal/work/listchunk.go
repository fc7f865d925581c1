package work

import (
	"kafka-adapter/header"
	"kafka-adapter/internal/logpos"
)

// ListChunk is the Chunk of some messages in memory, whose offsets count up by one.
type ListChunk struct {
	Messages []header.Message
	// Offset is that of the first of them.
	Offset int64
}

// Next implements Chunk.
func (c *ListChunk) Next(m *header.Message) bool {
	if len(c.Messages) == 0 {
		return false
	}
	*m = c.Messages[0]
	c.Messages = c.Messages[1:]
	c.Offset++
	return true
}

// Position implements Chunk.
func (c *ListChunk) Position() Position { return Position{Offset: c.Offset, Epoch: logpos.NoEpoch} }

// Err implements Chunk.
func (*ListChunk) Err() error { return nil }

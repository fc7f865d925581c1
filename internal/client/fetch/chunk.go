package fetch

import (
	"fmt"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/buffer"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

// Chunk is one partition's share of one fetch reply. It may hold no message
// at all, and then only moves the position.
type Chunk struct {
	Partition cluster.Partition

	fetcher *Fetcher
	reply   *sharedReply // nil once released, or when there are no bytes
	reader  batch.Reader
	size    int
}

// sharedReply is the memory of a fetch reply, kept until its last chunk is released.
type sharedReply struct {
	buffer *buffer.Buffer
	chunks int
}

// Next decodes the next message in place. It is valid until the next call.
func (c *Chunk) Next(m *header.Message) bool {
	if !c.reader.Next(m) {
		return false
	}
	m.Topic, m.Partition = c.Partition.Topic, c.Partition.Index
	return true
}

// Err returns why Next stopped before the chunk's end, if it did.
func (c *Chunk) Err() error { return unreadable(c.Partition, c.reader.Err()) }

// Position lies after the last message returned, and after any markers and
// aborted records that follow that in the chunk.
func (c *Chunk) Position() cluster.Position {
	c.reader.PassGaps()
	return cluster.Position{Offset: c.reader.Offset, Epoch: c.reader.Epoch}
}

// Size returns the number of bytes fetched.
func (c *Chunk) Size() int { return c.size }

// Release gives the chunk's memory back to the read-ahead budget.
func (c *Chunk) Release() {
	c.fetcher.mu.Lock()
	defer c.fetcher.mu.Unlock()
	c.releaseLocked()
}

func (c *Chunk) releaseLocked() {
	c.reader.Release()
	reply := c.reply
	if reply == nil {
		return
	}
	c.reply = nil
	reply.chunks--
	if reply.chunks == 0 {
		c.fetcher.held -= cap(reply.buffer.Bytes)
		reply.buffer.Release()
		c.fetcher.wakeLoops()
	}
}

func unreadable(id cluster.Partition, err error) error {
	if err == nil {
		return nil
	}
	return fault.Hint(fmt.Errorf("partition %s: %w", id, err), "to step over it, move the group on with `offsets set`, or name a later offset in -TP")
}

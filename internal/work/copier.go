package work

import (
	"slices"

	"kafka-adapter/header"
)

// Copier copies messages out of a fetcher's memory, many small ones into one allocation.
type Copier struct {
	// BlockSize is the size of each allocation, which lasts as long as any copy in it. A larger part gets its own.
	BlockSize int
	block     []byte
}

// Copy makes dst a copy of m. It reuses dst's list of headers.
func (c *Copier) Copy(dst, m *header.Message) {
	fields := dst.Headers[:0]
	for _, field := range m.Headers {
		fields = append(fields, header.Field{Key: c.keep(field.Key), Value: c.keep(field.Value)})
	}
	*dst = *m
	dst.Key, dst.Value, dst.Headers = c.keep(m.Key), c.keep(m.Value), fields
}

// Reset lets later copies write over the earlier ones.
func (c *Copier) Reset() { c.block = c.block[:0] }

func (c *Copier) keep(data []byte) []byte {
	switch {
	case data == nil:
		return nil
	case len(data) == 0 || len(data) > c.BlockSize:
		return append([]byte{}, data...)
	case len(data) > cap(c.block)-len(c.block):
		c.block = make([]byte, 0, c.BlockSize)
	}
	start := len(c.block)
	c.block = append(c.block, data...)
	return slices.Clip(c.block[start:])
}

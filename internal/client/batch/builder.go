package batch

import (
	"kafka-adapter/header"
	"kafka-adapter/internal/client/buffer"
)

// Builder gathers messages into one batch.
type Builder struct {
	buffer    *buffer.Buffer
	count     int
	firstTime int64
	maxTime   int64
}

// Producer identifies a batch to the broker, which drops repeats by it.
type Producer struct {
	ID            int64 // -1 without idempotence, and so are the next two
	Epoch         int16
	Sequence      int32
	Transactional bool
}

// NewBuilder returns an empty batch with room for size bytes, header included.
func NewBuilder(size int) Builder {
	b := Builder{buffer: buffer.Get(max(size, HeaderSize))}
	b.buffer.Bytes = b.buffer.Bytes[:HeaderSize]
	return b
}

// Count returns the number of messages.
func (b *Builder) Count() int { return b.count }

// Size returns the size of the batch before compression.
func (b *Builder) Size() int { return len(b.buffer.Bytes) }

// Capacity returns the size up to which the batch need not Grow.
func (b *Builder) Capacity() int { return cap(b.buffer.Bytes) }

// Grow moves the batch to a buffer with room for size bytes.
func (b *Builder) Grow(size int) {
	larger := buffer.Get(size)
	larger.Bytes = append(larger.Bytes, b.buffer.Bytes...)
	b.buffer.Release()
	b.buffer = larger
}

// Add appends a copy of m with the given timestamp.
func (b *Builder) Add(m *header.Message, timestamp int64) {
	if b.count == 0 {
		b.firstTime, b.maxTime = timestamp, timestamp
	}
	b.maxTime = max(b.maxTime, timestamp)
	b.buffer.Bytes = appendRecord(b.buffer.Bytes, m, timestamp-b.firstTime, int64(b.count))
	b.count++
}

// Halves returns two new batches that share b's messages between them.
func (b *Builder) Halves() (front, back Builder) {
	var m header.Message
	var fields []header.Field
	front, back = NewBuilder(b.Size()/2), NewBuilder(b.Size()/2)
	records := b.buffer.Bytes[HeaderSize:]
	for i := range b.count {
		records = records[decodeRecord(records, &m, &fields):]
		half := &front
		if i >= b.count/2 {
			half = &back
		}
		half.Add(&m, b.firstTime+m.Timestamp)
	}
	return front, back
}

// Seal returns the batch as it goes on the wire. It may be called again for a
// retry. A compressed batch is written to scratch.
func (b *Builder) Seal(producer Producer, codec Codec, scratch *buffer.Buffer) ([]byte, error) {
	sealed := b.buffer.Bytes
	if codec != None {
		var err error
		scratch.Bytes, err = codec.compress(append(scratch.Bytes[:0], sealed[:HeaderSize]...), sealed[HeaderSize:])
		if err != nil {
			return nil, err
		}
		sealed = scratch.Bytes
	}
	attributes := uint16(codec &^ thorough)
	if producer.Transactional {
		attributes |= transactionalBit
	}
	be.PutUint64(sealed, 0)
	be.PutUint32(sealed[atLength:], uint32(len(sealed)-atLeaderEpoch))
	be.PutUint32(sealed[atLeaderEpoch:], ^uint32(0))
	sealed[atMagic] = magic
	be.PutUint16(sealed[atAttributes:], attributes)
	be.PutUint32(sealed[atLastDelta:], uint32(b.count-1))
	be.PutUint64(sealed[atFirstTimestamp:], uint64(b.firstTime))
	be.PutUint64(sealed[atMaxTimestamp:], uint64(b.maxTime))
	be.PutUint64(sealed[atProducerID:], uint64(producer.ID))
	be.PutUint16(sealed[atProducerEpoch:], uint16(producer.Epoch))
	be.PutUint32(sealed[atSequence:], uint32(producer.Sequence))
	be.PutUint32(sealed[atCount:], uint32(b.count))
	be.PutUint32(sealed[atCRC:], view(sealed).checksum())
	return sealed, nil
}

// Release frees the batch's memory.
func (b *Builder) Release() {
	b.buffer.Release()
	b.buffer = nil
}

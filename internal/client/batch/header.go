// Package batch reads and writes Kafka's record batches (message format 2, KIP-98)
// in place, with no allocation for each message.
package batch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Where the fields of a batch's header start.
const (
	atLength         = 8
	atLeaderEpoch    = 12
	atMagic          = 16
	atCRC            = 17
	atAttributes     = 21
	atLastDelta      = 23
	atFirstTimestamp = 27
	atMaxTimestamp   = 35
	atProducerID     = 43
	atProducerEpoch  = 51
	atSequence       = 53
	atCount          = 57

	// HeaderSize is the size of a batch without its records.
	HeaderSize = 61
)

// Bits of the attributes field.
const (
	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

const magic = 2

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	be         = binary.BigEndian

	errMalformed = errors.New("its records do not match their lengths")
)

// view is one whole batch.
type view []byte

func (v view) baseOffset() int64 { return int64(be.Uint64(v)) }
func (v view) nextOffset() int64 {
	return v.baseOffset() + int64(int32(be.Uint32(v[atLastDelta:]))) + 1
}
func (v view) leaderEpoch() int32 { return int32(be.Uint32(v[atLeaderEpoch:])) }
func (v view) attributes() uint16 { return be.Uint16(v[atAttributes:]) }
func (v view) codec() Codec       { return Codec(v.attributes() & codecBits) }
func (v view) producerID() int64  { return int64(be.Uint64(v[atProducerID:])) }
func (v view) count() int32       { return int32(be.Uint32(v[atCount:])) }
func (v view) checksum() uint32   { return crc32.Checksum(v[atAttributes:], castagnoli) }

// first returns the batch that data starts with, or nil if that is cut off,
// as the last one in a fetch reply often is.
func first(data []byte) (view, error) {
	if len(data) <= atMagic {
		return nil, nil
	}
	offset := view(data).baseOffset()
	if data[atMagic] != magic {
		return nil, fmt.Errorf("the batch at offset %d has message format %d; only format 2 (Kafka 0.11 and later) is read", offset, data[atMagic])
	}
	size := atLeaderEpoch + int64(int32(be.Uint32(data[atLength:])))
	if size < HeaderSize {
		return nil, fmt.Errorf("the batch at offset %d is corrupt: its length is %d", offset, size)
	}
	if size > int64(len(data)) {
		return nil, nil
	}
	return data[:size], nil
}

// Span describes the whole batches at the start of some fetched bytes.
type Span struct {
	Size       int   // 0 when there is no whole batch
	NextOffset int64 // after the last one
	Epoch      int32 // of the last one
}

// Scan reads only the batches' headers, so that the next fetch can start
// before these are decoded. It fails only if not even the first is readable.
func Scan(data []byte) (Span, error) {
	var span Span
	for {
		v, err := first(data[span.Size:])
		if v == nil {
			if span.Size > 0 {
				err = nil
			}
			return span, err
		}
		span = Span{Size: span.Size + len(v), NextOffset: v.nextOffset(), Epoch: v.leaderEpoch()}
	}
}

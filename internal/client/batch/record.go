package batch

import (
	"encoding/binary"
	"math/bits"

	"kafka-adapter/header"
)

// varint reads a zigzag integer at data[at:] and returns the index after it.
// On malformed input that index is past len(data), and stays so in later calls.
func varint(data []byte, at int) (value int64, next int) {
	var raw uint64
	for shift := uint(0); uint(at) < uint(len(data)) && shift < 64; shift += 7 {
		b := data[at]
		at++
		raw |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return int64(raw>>1) ^ -int64(raw&1), at
		}
	}
	return 0, len(data) + 1
}

// take returns the size bytes at data[at:], or null for a negative size, and fails as varint does.
func take(data []byte, size int64, at int) (value []byte, next int) {
	if size < 0 {
		return nil, at
	}
	if size > int64(len(data)-at) {
		return nil, len(data) + 1
	}
	end := at + int(size)
	return data[at:end:end], end
}

// sized reads bytes that follow their length.
func sized(data []byte, at int) (value []byte, next int) {
	size, at := varint(data, at)
	return take(data, size, at)
}

// decodeRecord reads the record that data starts with into m, whose Offset and
// Timestamp become the deltas. It returns the record's size, or 0 if malformed.
// The headers reuse the array of fields.
func decodeRecord(data []byte, m *header.Message, fields *[]header.Field) int {
	length, at := varint(data, 0) // unlike sized, varint and take are inlined
	record, size := take(data, length, at)
	at = 1 // after the unused attributes
	m.Timestamp, at = varint(record, at)
	m.Offset, at = varint(record, at)
	length, at = varint(record, at)
	m.Key, at = take(record, length, at)
	length, at = varint(record, at)
	m.Value, at = take(record, length, at)
	count, at := varint(record, at)
	m.Headers = nil
	if count > 0 {
		list := (*fields)[:0]
		for ; count > 0 && at < len(record); count-- {
			var field header.Field
			field.Key, at = sized(record, at)
			field.Value, at = sized(record, at)
			list = append(list, field)
		}
		*fields, m.Headers = list, list[:len(list):len(list)]
	}
	if count != 0 || at != len(record) {
		return 0
	}
	return size
}

// MaxRecordSize is the most that m can take in a batch.
func MaxRecordSize(m *header.Message) int {
	const fixed = 1 + binary.MaxVarintLen64 + 5*binary.MaxVarintLen32
	return fixed + m.Size() + len(m.Headers)*2*binary.MaxVarintLen32
}

func appendRecord(dst []byte, m *header.Message, timestampDelta, offsetDelta int64) []byte {
	size := 1 + varintSize(timestampDelta) + varintSize(offsetDelta) +
		sizedSize(m.Key) + sizedSize(m.Value) + varintSize(int64(len(m.Headers)))
	for i := range m.Headers {
		size += sizedSize(m.Headers[i].Key) + sizedSize(m.Headers[i].Value)
	}
	dst = append(binary.AppendVarint(dst, int64(size)), 0)
	dst = binary.AppendVarint(dst, timestampDelta)
	dst = binary.AppendVarint(dst, offsetDelta)
	dst = appendSized(dst, m.Key)
	dst = appendSized(dst, m.Value)
	dst = binary.AppendVarint(dst, int64(len(m.Headers)))
	for i := range m.Headers {
		key := m.Headers[i].Key // never null in Kafka
		dst = append(binary.AppendVarint(dst, int64(len(key))), key...)
		dst = appendSized(dst, m.Headers[i].Value)
	}
	return dst
}

func appendSized(dst, data []byte) []byte {
	if data == nil {
		return append(dst, 1) // -1
	}
	return append(binary.AppendVarint(dst, int64(len(data))), data...)
}

func sizedSize(data []byte) int { return varintSize(int64(len(data))) + len(data) }

func varintSize(value int64) int {
	return (bits.Len64(uint64(value<<1)^uint64(value>>63)|1) + 6) / 7
}

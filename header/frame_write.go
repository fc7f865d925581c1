package header

import "encoding/binary"

const (
	lastVersion = 3
	lengthSize  = 4  // of every length, and of the version
	placeSize   = 20 // partition, offset and timestamp
	nullLength  = -1
)

// headerSize counts every byte of m's frame before the payload's length.
func headerSize(m *Message, version int) int {
	size := 3*lengthSize + len(m.Key)
	if version >= 2 {
		size += lengthSize + len(m.Topic) + placeSize
	}
	if version >= 3 {
		size += lengthSize + sectionSize(m.Headers)
	}
	return size
}

func sectionSize(fields []Field) int {
	size := 0
	for i := range fields {
		size += 2*lengthSize + len(fields[i].Key) + len(fields[i].Value)
	}
	return size
}

func appendHeader(buf []byte, m *Message, layout Layout) []byte {
	total := headerSize(m, layout.Version) - lengthSize
	if layout.Version == 3 && layout.FormulaTotal {
		total -= lengthSize
	}
	buf = appendInt32(buf, total)
	buf = appendInt32(buf, layout.Version)
	buf = append(appendLength(buf, m.Key, layout.KeepNulls), m.Key...)
	if layout.Version == 1 {
		return buf
	}
	buf = append(appendInt32(buf, len(m.Topic)), m.Topic...)
	buf = appendInt32(buf, int(m.Partition))
	buf = binary.BigEndian.AppendUint64(buf, uint64(m.Offset))
	buf = binary.BigEndian.AppendUint64(buf, uint64(m.Timestamp))
	if layout.Version == 2 {
		return buf
	}
	buf = appendInt32(buf, sectionSize(m.Headers))
	for _, field := range m.Headers {
		buf = append(appendInt32(buf, len(field.Key)), field.Key...)
		buf = append(appendLength(buf, field.Value, layout.KeepNulls), field.Value...)
	}
	return buf
}

func appendLength(buf, data []byte, keepNulls bool) []byte {
	if data == nil && keepNulls {
		return appendInt32(buf, nullLength)
	}
	return appendInt32(buf, len(data))
}

func appendInt32(buf []byte, n int) []byte {
	return binary.BigEndian.AppendUint32(buf, uint32(n))
}

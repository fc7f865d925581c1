package fixed

import (
	"bytes"
	"encoding/binary"
	"math"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// AppendLine implements format.Liner. Where all records have one length, spaces fill the text up to that.
func (c *codec) AppendLine(dst []byte, text string) ([]byte, error) {
	chars, err := c.charset.convert([]byte(text))
	if err != nil {
		return nil, err
	}
	most := c.root.Size
	switch c.framing {
	case lines:
		return append(append(dst, chars...), c.lineEnd...), nil
	case rdw:
		most = math.MaxUint16 - descriptorSize
	}
	if len(chars) > most {
		return nil, fault.Hint(unfit("a record has room for %d bytes, and %s takes %d", most, record.Excerpt(text), len(chars)), "shorten it in the rule")
	}
	length := most
	if c.framing == rdw {
		length = max(len(chars), 1) // no reader takes a record without a byte
		dst = binary.BigEndian.AppendUint16(dst, uint16(descriptorSize+length))
		dst = append(dst, 0, 0)
	}
	dst = append(dst, chars...)
	return append(dst, bytes.Repeat([]byte{c.charset.space}, length-len(chars))...), nil
}

// ByteOrderMark implements format.Liner. Fixed records have none.
func (*codec) ByteOrderMark() []byte { return nil }

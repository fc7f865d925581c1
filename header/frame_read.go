package header

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
)

// readBinary reads a frame or a sized payload. The parsers return how many
// bytes the message needs as far as they can tell; while that is more than
// the window holds, they run again on a larger one.
func (r *Reader) readBinary(m *Message) error {
	for {
		window := r.in.window()
		var size int
		var err error
		if r.shape == frameShape {
			size, err = r.parseFrame(window, m)
		} else {
			size, err = parsePayload(window, 0, MaxMessageSize, m)
		}
		if err != nil {
			return r.badBinary(err)
		}
		if size <= len(window) {
			r.in.skip(size)
			return nil
		}
		if r.in.need(size) {
			continue
		}
		if left := len(r.in.window()); left > 0 && r.in.atEOF() {
			return r.badBinary(fault.Hint(
				fmt.Errorf("cut short: the input ends after %d of its bytes, and it needs at least %d", left, size),
				"check that whatever wrote the input ran to its end, and that nothing added a line break"))
		}
		return r.in.err
	}
}

func (r *Reader) badBinary(err error) error {
	err = fault.New(fault.BadInput, "%s: %w", r.Position(), err)
	switch window := r.in.window(); {
	case r.littleEndian(window):
		return fault.Hint(err, "it would parse as little-endian; write every integer big-endian")
	case r.number == 1 && len(window) > 0 && window[0] >= ' ' && window[0] < utf8.RuneSelf:
		return fault.Hint(err, "the input looks like text; to send it as it is, leave out -HDR and -LMM")
	}
	return err
}

func (r *Reader) littleEndian(window []byte) bool {
	if r.shape == frameShape {
		return len(window) >= 2*lengthSize && binary.LittleEndian.Uint32(window[lengthSize:]) == uint32(r.layout.Version)
	}
	return len(window) >= lengthSize && int64(bits.ReverseBytes32(uint32(int32At(window, 0)))) <= int64(len(window)-lengthSize)
}

func (r *Reader) parseFrame(data []byte, m *Message) (size int, err error) {
	if len(data) < 2*lengthSize {
		return 2 * lengthSize, nil
	}
	total, version := int32At(data, 0), int32At(data, lengthSize)
	switch {
	case version != r.layout.Version:
		return 0, wrongVersion(version, r.layout.Version)
	case total < 2*lengthSize:
		return 0, fmt.Errorf("its header size is %d, too small for any header", total)
	case total > MaxMessageSize-2*lengthSize:
		return 0, fmt.Errorf("its header of %d bytes is over the limit of %s", total, limitText)
	}
	// This reaches past the payload's length, or under the formula's total, up to it.
	end := lengthSize + total + lengthSize
	if len(data) < end {
		return end, nil
	}
	fields := cursor{data: data[:end], at: 2 * lengthSize}
	r.parseHeader(&fields, m)
	if fields.err != nil {
		return 0, fields.err
	}
	if used := fields.at - lengthSize; used != total && (version != 3 || used != total+lengthSize) {
		return 0, fmt.Errorf("its header size is %d, but the header's fields take %d bytes", total, used)
	}
	return parsePayload(data, fields.at, MaxMessageSize-fields.at-lengthSize, m)
}

func wrongVersion(got, want int) error {
	err := fmt.Errorf("its header version is %d, not %d", got, want)
	if got >= 1 && got <= lastVersion {
		return fault.Hint(err, "-HDR %d reads such frames", got)
	}
	return err
}

func (r *Reader) parseHeader(c *cursor, m *Message) {
	if m.Key = c.sized("key"); len(m.Key) == 0 && !r.layout.KeepNulls {
		m.Key = nil
	}
	if r.layout.Version == 1 {
		return
	}
	topic := c.sized("topic")
	if string(topic) != r.topics.last && !utf8.Valid(topic) {
		c.err = fmt.Errorf("its topic %.40q is not UTF-8", topic)
		return
	}
	m.Topic = r.topics.get(topic)
	place := c.take(placeSize, "partition, offset and timestamp")
	if c.err != nil {
		return
	}
	m.Partition = int32(binary.BigEndian.Uint32(place))
	m.Offset = int64(binary.BigEndian.Uint64(place[4:]))
	m.Timestamp = int64(binary.BigEndian.Uint64(place[12:]))
	if m.Partition < AnyPartition {
		c.err = fmt.Errorf("its partition is %d; the least is -1, which leaves the choice open", m.Partition)
	} else if r.layout.Version == 3 {
		r.parseSection(c, m)
	}
}

func (r *Reader) parseSection(c *cursor, m *Message) {
	section := cursor{data: c.sized("header section")}
	if len(section.data) == 0 {
		return
	}
	r.fields = r.fields[:0]
	for section.at < len(section.data) && section.err == nil {
		key := section.sized("Kafka header key")
		if key == nil {
			key = []byte{} // Kafka has no null header key
		}
		r.fields = append(r.fields, Field{Key: key, Value: section.sized("Kafka header value")})
	}
	m.Headers, c.err = r.fields, section.err
}

// parsePayload reads the sized payload at data[at:], which may hold most bytes.
func parsePayload(data []byte, at, most int, m *Message) (size int, err error) {
	start := at + lengthSize
	if len(data) < start {
		return start, nil
	}
	length := int32At(data, at)
	switch {
	case length < nullLength:
		return 0, fmt.Errorf("its payload length is %d", length)
	case max(length, 0) > most:
		return 0, fmt.Errorf("its payload of %d bytes takes it over the limit of %s", length, limitText)
	case length == nullLength:
		return start, nil
	}
	end := start + length
	if end <= len(data) {
		m.Value = data[start:end:end]
	}
	return end, nil
}

// cursor takes fields from a header. After the first that does not fit, it
// returns nil for all.
type cursor struct {
	data []byte
	at   int
	err  error
}

func (c *cursor) take(n int, what string) []byte {
	if c.err != nil || n < 0 || n > len(c.data)-c.at {
		c.misfit(n, what)
		return nil
	}
	c.at += n
	return c.data[c.at-n : c.at : c.at]
}

func (c *cursor) sized(what string) []byte {
	if c.err != nil || len(c.data)-c.at < lengthSize {
		c.misfit(lengthSize, what)
		return nil
	}
	length := int32At(c.data, c.at)
	c.at += lengthSize
	if length == nullLength {
		return nil
	}
	return c.take(length, what)
}

func (c *cursor) misfit(n int, what string) {
	if c.err == nil {
		c.err = fmt.Errorf("its sizes disagree: the header has no room for %d bytes of %s", n, what)
	}
}

func int32At(data []byte, at int) int {
	return int(int32(binary.BigEndian.Uint32(data[at:])))
}

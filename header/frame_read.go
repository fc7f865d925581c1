package header

import (
	"encoding/binary"
	"errors"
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
		window := r.in.Data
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
			r.in.Data = r.in.Data[size:]
			return nil
		}
		if r.in.Need(size) {
			continue
		}
		if len(r.in.Data) > 0 && r.in.Failure() == nil {
			return r.badBinary(cutShort(r.in.Data, size))
		}
		return r.in.Err
	}
}

func cutShort(rest []byte, size int) error {
	err := fmt.Errorf("cut short: the input ends after %d of its bytes, and it needs at least %d", len(rest), size)
	if string(rest) == "\n" || string(rest) == "\r\n" {
		return fault.Hint(err, "that is a line break, which an editor or echo may have added")
	}
	return fault.Hint(err, "check that whatever wrote the input ran to its end")
}

func (r *Reader) badBinary(err error) error {
	err = fault.New(fault.BadInput, "%s: %w", r.Position(), err)
	switch window := r.in.Data; {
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
	at, err := r.parseHeader(data[:end], m)
	if err != nil {
		return 0, err
	}
	if used := at - lengthSize; used != total && (version != 3 || used != total+lengthSize) {
		return 0, fmt.Errorf("its header size is %d, but the header's fields take %d bytes", total, used)
	}
	return parsePayload(data, at, MaxMessageSize-at-lengthSize, m)
}

func wrongVersion(got, want int) error {
	err := fmt.Errorf("its header version is %d, not %d", got, want)
	if got >= 1 && got <= lastVersion {
		return fault.Hint(err, "-HDR %d reads such frames", got)
	}
	return err
}

// parseHeader reads the fields after the version, and returns where they end.
func (r *Reader) parseHeader(data []byte, m *Message) (end int, err error) {
	key, at := sizedAt(data, 2*lengthSize)
	if at < 0 {
		return 0, misfit(data, 2*lengthSize, "key")
	}
	if len(key) > 0 || r.layout.KeepNulls {
		m.Key = key
	}
	if r.layout.Version == 1 {
		return at, nil
	}
	topic, end := sizedAt(data, at)
	switch {
	case end < 0:
		return 0, misfit(data, at, "topic")
	case len(data)-end < placeSize:
		return 0, errors.New("its sizes disagree: the header has no room for the partition, offset and timestamp")
	}
	if m.Topic = r.topics.last; string(topic) != m.Topic {
		if !utf8.Valid(topic) {
			return 0, fmt.Errorf("its topic %.40q is not UTF-8", topic)
		}
		m.Topic = r.topics.get(topic)
	}
	place := data[end : end+placeSize]
	m.Partition = int32(binary.BigEndian.Uint32(place))
	m.Offset = int64(binary.BigEndian.Uint64(place[4:]))
	m.Timestamp = int64(binary.BigEndian.Uint64(place[12:]))
	switch {
	case m.Partition < AnyPartition:
		return 0, fmt.Errorf("its partition is %d; the least is -1, which leaves the choice open", m.Partition)
	case r.layout.Version == 2:
		return end + placeSize, nil
	}
	return r.parseSection(data, end+placeSize, m)
}

func (r *Reader) parseSection(data []byte, start int, m *Message) (end int, err error) {
	section, end := sizedAt(data, start)
	if end < 0 {
		return 0, misfit(data, start, "Kafka headers")
	} else if len(section) == 0 {
		return end, nil
	}
	fields := r.fields[:0]
	for at := 0; at < len(section); {
		key, valueAt := sizedAt(section, at)
		if valueAt < 0 {
			return 0, misfit(section, at, "Kafka header key")
		} else if key == nil {
			key = []byte{} // Kafka has no null header key
		}
		var value []byte
		if value, at = sizedAt(section, valueAt); at < 0 {
			return 0, misfit(section, valueAt, "Kafka header value")
		}
		fields = append(fields, Field{Key: key, Value: value})
	}
	r.fields, m.Headers = fields, fields
	return end, nil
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

// sizedAt returns the sized field at data[at:] and where it ends, which is -1
// if it does not fit. It is kept small enough to be inlined.
func sizedAt(data []byte, at int) (field []byte, end int) {
	at += lengthSize
	if at <= len(data) {
		length := uint(binary.BigEndian.Uint32(data[at-lengthSize:]))
		end = at + int(length)
		if length <= uint(len(data)-at) {
			return data[at:end:end], end
		} else if int32(length) == nullLength {
			return nil, at
		}
	}
	return nil, -1
}

func misfit(data []byte, at int, what string) error {
	if len(data)-at < lengthSize {
		return fmt.Errorf("its sizes disagree: the header has no room for the length of its %s", what)
	}
	return fmt.Errorf("its sizes disagree: the header has no room for %d bytes of %s", int32At(data, at), what)
}

func int32At(data []byte, at int) int {
	return int(int32(binary.BigEndian.Uint32(data[at:])))
}

package schema

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"

	"kafka-adapter/header"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// A schema is named by a version byte and an id or a GUID. That stands before
// the datum, or in a header. For Protobuf the message's indexes follow it.
const (
	idVersion, idSize     = 0, 1 + 4
	guidVersion, guidSize = 1, 1 + 16
)

const keyHeader = "__key_schema_id"

// PrefixHint is the advice for data of which HasPrefix holds.
const PrefixHint = "it begins as a schema registry's messages do; add -VHM schema and -REGISTRY URL to read it as JSON"

// HasPrefix reports whether data begins with what is probably a schema's id.
func HasPrefix(data []byte) bool {
	return len(data) >= idSize && data[0] == idVersion && data[1] == 0 && binary.BigEndian.Uint32(data[1:]) != 0
}

// KeyHasID reports whether m's key probably comes with a schema's id, in front or in a header.
func KeyHasID(m *header.Message) bool {
	inHeader := func(f header.Field) bool { return string(f.Key) == keyHeader }
	return HasPrefix(m.Key) || slices.ContainsFunc(m.Headers, inHeader)
}

// cutReference splits off the bytes that name a schema, and reports false if there are none.
func cutReference(data []byte, inHeader bool) (reference, rest []byte, ok bool) {
	switch {
	case len(data) >= idSize && data[0] == idVersion:
		return data[:idSize], data[idSize:], true
	case len(data) >= guidSize && data[0] == guidVersion && inHeader:
		return data[:guidSize], data[guidSize:], true
	}
	return nil, nil, false
}

func idOf(reference []byte) int { return int(binary.BigEndian.Uint32(reference[1:])) }

func describeReference(reference []byte) string {
	if reference[0] == guidVersion {
		return "schema " + datum.UUID(reference[1:])
	}
	return "schema id " + strconv.Itoa(idOf(reference))
}

var errIndexes = errors.New("the Protobuf message's indexes are damaged")

// cutIndexes reads a count and a path. A count of 0, for the first message, gives no path.
func cutIndexes(data []byte) (path []int, rest []byte, _ error) {
	count, size := binary.Varint(data)
	if size <= 0 || count < 0 || count > record.MaxDepth {
		return nil, nil, errIndexes
	}
	for data = data[size:]; count > 0; count, data = count-1, data[size:] {
		var index int64
		if index, size = binary.Varint(data); size <= 0 {
			return nil, nil, errIndexes
		}
		path = append(path, int(index))
	}
	return path, data, nil
}

func appendIndexes(dst []byte, path []int) []byte {
	if slices.Equal(path, []int{0}) {
		return append(dst, 0)
	}
	dst = binary.AppendVarint(dst, int64(len(path)))
	for _, index := range path {
		dst = binary.AppendVarint(dst, int64(index))
	}
	return dst
}

// cutHeader returns the last value of a header, and the other headers.
func cutHeader(fields []header.Field, name string) (value []byte, others []header.Field) {
	named := func(f header.Field) bool { return string(f.Key) == name }
	for _, f := range slices.Backward(fields) {
		if named(f) {
			return f.Value, slices.DeleteFunc(slices.Clone(fields), named)
		}
	}
	return nil, fields
}

func (p *part) headerName() string {
	if p.name == "key" {
		return keyHeader
	}
	return "__value_schema_id"
}

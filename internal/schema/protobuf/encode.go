package protobuf

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// Encode implements datum.Codec.
func (m *Message) Encode(dst []byte, v record.Value, _ datum.Style) ([]byte, error) {
	e := encoder{limit: len(dst) + record.MaxSize}
	return e.message(dst, m, v)
}

type encoder struct{ limit, depth int }

func (e *encoder) message(dst []byte, m *Message, v record.Value) (_ []byte, err error) {
	if m.known != nil {
		return e.pack(dst, m, v)
	}
	if m.special != nil {
		if v, err = m.special.encode(v); err != nil {
			return nil, err
		}
	}
	return e.object(dst, m, v)
}

// object encodes a message from its fields, whatever its type.
func (e *encoder) object(dst []byte, m *Message, v record.Value) ([]byte, error) {
	if e.depth >= record.MaxDepth {
		return nil, datum.ErrTooDeep
	}
	var room [24]*record.Value
	given, err := m.names.Match(v, room[:])
	if err != nil {
		return nil, err
	}
	e.depth++
	for i, value := range given {
		f := &m.fields[i]
		switch {
		case !f.isSet(value) && f.required:
			err = errRequired
		case f.isSet(value):
			if err = m.checkOneof(i, given); err == nil {
				dst, err = e.field(dst, f, *value)
			}
		}
		if err != nil {
			return nil, datum.InField(f.name, err)
		}
	}
	e.depth--
	return dst, nil
}

// isSet takes null and an empty cell for no value, where the type has no such value itself.
func (f *field) isSet(v *record.Value) bool {
	switch {
	case v == nil:
		return false
	case v.IsNil():
		return !f.list && f.holdsNull()
	}
	return !v.Untyped() || v.Text() != "" || f.kind == protoreflect.StringKind
}

func (f *field) holdsNull() bool {
	return f.message != nil && f.message.Name() == anyValue || f.enum != nil && f.Enum().FullName() == "google.protobuf.NullValue"
}

func (m *Message) checkOneof(at int, given []*record.Value) error {
	for i := 0; i < at && m.fields[at].oneof != nil; i++ {
		if other := &m.fields[i]; other.oneof == m.fields[at].oneof && other.isSet(given[i]) {
			return fmt.Errorf("%s is given too, and the oneof %s takes only one", other.name, other.oneof.Name())
		}
	}
	return nil
}

func (e *encoder) field(dst []byte, f *field, v record.Value) ([]byte, error) {
	switch {
	case f.isMap:
		return e.entries(dst, f, v)
	case f.list:
		return e.list(dst, f, v)
	}
	start := len(dst)
	dst = protowire.AppendTag(dst, f.number, f.wire)
	body := len(dst)
	dst, err := e.value(dst, f, v)
	if err == nil && !f.presence && !slices.ContainsFunc(dst[body:], func(b byte) bool { return b != 0 }) {
		dst = dst[:start] // a zero value is left out
	}
	return dst, err
}

func (e *encoder) list(dst []byte, f *field, v record.Value) ([]byte, error) {
	items, err := datum.Items(v)
	if len(items) == 0 {
		return dst, err
	}
	if f.packed {
		dst = append(protowire.AppendTag(dst, f.number, protowire.BytesType), 0)
	}
	start := len(dst)
	for i, item := range items {
		if !f.packed {
			dst = protowire.AppendTag(dst, f.number, f.wire)
		}
		if dst, err = e.value(dst, f, item); err != nil {
			return nil, datum.InItem(i, err)
		}
	}
	if f.packed {
		dst = setLength(dst, start)
	}
	return dst, nil
}

func (e *encoder) entries(dst []byte, f *field, v record.Value) (_ []byte, err error) {
	if v.Kind() != record.Object && v.Kind() != record.Table {
		return nil, datum.Mismatch(v, "an object")
	}
	for _, entry := range v.Members() {
		dst = append(protowire.AppendTag(dst, f.number, protowire.BytesType), 0)
		start := len(dst)
		for i, part := range [...]record.Value{record.NewUntyped(entry.Name), entry.Value} {
			inner := &f.message.fields[i]
			if dst, err = e.value(protowire.AppendTag(dst, inner.number, inner.wire), inner, part); err != nil {
				return nil, datum.InField(entry.Name, err)
			}
		}
		dst = setLength(dst, start)
	}
	return dst, nil
}

// setLength puts the length of dst[start:] before it, where one byte has been left for it.
func setLength(dst []byte, start int) []byte {
	var room [10]byte
	return slices.Replace(dst, start-1, start, protowire.AppendVarint(room[:0], uint64(len(dst)-start))...)
}

func (e *encoder) value(dst []byte, f *field, v record.Value) (_ []byte, err error) {
	if len(dst) > e.limit {
		return nil, errors.New("it is " + record.OverLimit)
	}
	switch f.kind {
	case protoreflect.StringKind:
		text, err := datum.Text(v)
		return protowire.AppendString(dst, text), err
	case protoreflect.BytesKind:
		data, err := datum.Bytes(v)
		return protowire.AppendBytes(dst, data), err
	case protoreflect.GroupKind:
		dst, err = e.message(dst, f.message, v)
		return protowire.AppendTag(dst, f.number, protowire.EndGroupType), err
	case protoreflect.MessageKind:
		start := len(dst) + 1
		if dst, err = e.message(append(dst, 0), f.message, v); err != nil {
			return nil, err
		}
		return setLength(dst, start), nil
	default:
	}
	n, err := f.bits(v)
	switch f.wire {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(dst, uint32(n)), err
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(dst, n), err
	default:
		return protowire.AppendVarint(dst, n), err
	}
}

// bits returns a number, an enum or a bool as the wire holds it.
func (f *field) bits(v record.Value) (uint64, error) {
	size := 64
	switch f.kind {
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind,
		protoreflect.Uint32Kind, protoreflect.Fixed32Kind, protoreflect.FloatKind, protoreflect.EnumKind:
		size = 32
	default:
	}
	switch f.kind {
	case protoreflect.BoolKind:
		b, err := datum.Bool(v)
		return protowire.EncodeBool(b), err
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return datum.Uint(v, size)
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		n, err := datum.Int(v, size, true)
		return protowire.EncodeZigZag(n), err
	case protoreflect.FloatKind:
		x, err := datum.Float(v, size, true)
		return uint64(math.Float32bits(float32(x))), err
	case protoreflect.DoubleKind:
		x, err := datum.Float(v, size, true)
		return math.Float64bits(x), err
	case protoreflect.EnumKind:
		if symbol := f.enum.ByName(protoreflect.Name(v.Content().Text())); symbol != nil {
			return uint64(symbol.Number()), nil
		}
		if v.IsNil() && f.holdsNull() {
			return 0, nil
		}
		if v.Kind() != record.Number {
			return 0, datum.Mismatch(v, "a name from "+string(f.Enum().FullName()))
		}
	default:
	}
	n, err := datum.Int(v, size, true)
	return uint64(n), err
}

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

// Decode implements datum.Codec.
func (m *Message) Decode(a *record.Arena, data []byte, style datum.Style) (record.Value, error) {
	d := decoder{arena: a, style: style, budget: datum.BudgetFor(data)}
	return d.message(m, data)
}

type decoder struct {
	arena  *record.Arena
	style  datum.Style
	budget datum.Budget
	depth  int
}

// occurrence is one appearance of a field on the wire: a number, or bytes.
type occurrence struct {
	field  int
	number uint64
	data   []byte
}

const occurrenceSize = 40

var errRequired = errors.New("the field is required, and missing")

func (d *decoder) message(m *Message, data []byte) (record.Value, error) {
	if m.known != nil {
		return d.unpack(m, data)
	}
	v, err := d.object(m, data)
	if err != nil || m.special == nil {
		return v, err
	}
	return m.special.decode(d.arena, v, d.style)
}

// object decodes a message to its fields, whatever its type.
func (d *decoder) object(m *Message, data []byte) (record.Value, error) {
	if d.depth >= record.MaxDepth {
		return record.Value{}, datum.ErrTooDeep
	}
	var room [16]occurrence
	found, err := d.scan(m, data, room[:0])
	if err == nil {
		err = d.budget.Spend(int64(len(m.fields)), record.FieldSize)
	}
	if err != nil {
		return record.Value{}, err
	}
	d.depth++
	fields := d.arena.Fields(len(m.fields))[:0]
	for i := range m.fields {
		f, count := &m.fields[i], 0
		for count < len(found) && found[count].field == i {
			count++
		}
		if count == 0 && f.required {
			return record.Value{}, datum.InField(f.name, errRequired)
		}
		if count == 0 && f.presence && !m.entry {
			continue
		}
		v, err := d.field(f, found[:count])
		if err != nil {
			return v, datum.InField(f.name, err)
		}
		fields, found = fields[:len(fields)+1], found[count:]
		fields[len(fields)-1].Set(f.name, v)
	}
	d.depth--
	return record.NewObject(fields), nil
}

// scan appends the occurrences in data, in the order of their fields, with packed lists unpacked.
func (d *decoder) scan(m *Message, data []byte, found []occurrence) ([]occurrence, error) {
	sorted := true
	for len(data) > 0 {
		number, wire, tagSize := protowire.ConsumeTag(data)
		if tagSize < 0 {
			return nil, wireError(tagSize)
		}
		o, size := consume(number, wire, data[tagSize:])
		if size < 0 {
			return nil, wireError(size)
		}
		data = data[tagSize+size:]
		f := m.field(number, &o.field)
		packed := f != nil && f.list && wire == protowire.BytesType && f.wire != wire && f.wire != protowire.StartGroupType
		if f == nil || f.wire != wire && !packed {
			d.style.Warn(fmt.Sprintf("a message has fields that %s lacks, and they are dropped; check the schema and its message type", m.Name()))
			continue
		}
		if f.oneof != nil && f.oneof.Fields().Len() > 1 { // the last member wins
			found = slices.DeleteFunc(found, func(other occurrence) bool { return other.field != o.field && m.fields[other.field].oneof == f.oneof })
		}
		sorted = sorted && (len(found) == 0 || found[len(found)-1].field <= o.field)
		for rest := o.data; !packed || len(rest) > 0; {
			item := o
			if packed {
				if item, size = consume(number, f.wire, rest); size < 0 {
					return nil, wireError(size)
				}
				item.field, rest = o.field, rest[size:]
			}
			if err := d.budget.Spend(1, occurrenceSize+record.ItemSize); err != nil {
				return nil, err
			}
			found = append(found, item)
			if !packed {
				break
			}
		}
	}
	if !sorted {
		slices.SortStableFunc(found, func(a, b occurrence) int { return a.field - b.field })
	}
	return found, nil
}

// field returns the field of that number, or nil, and stores its place in at.
func (m *Message) field(number protowire.Number, at *int) *field {
	known := true
	if *at = int(number) - 1; *at >= len(m.fields) || m.fields[*at].number != number {
		*at, known = m.byNumber[number]
	}
	if !known {
		return nil
	}
	return &m.fields[*at]
}

func consume(number protowire.Number, wire protowire.Type, data []byte) (o occurrence, size int) {
	switch wire {
	case protowire.VarintType:
		o.number, size = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		o.number, size = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		var n uint32
		n, size = protowire.ConsumeFixed32(data)
		o.number = uint64(n)
	case protowire.BytesType:
		o.data, size = protowire.ConsumeBytes(data)
	case protowire.StartGroupType:
		o.data, size = protowire.ConsumeGroup(number, data)
	default:
		size = protowire.ConsumeFieldValue(number, wire, data)
	}
	return o, size
}

func wireError(code int) error {
	return fmt.Errorf("it is not Protobuf: %w", protowire.ParseError(code))
}

func (d *decoder) field(f *field, found []occurrence) (_ record.Value, err error) {
	switch {
	case f.isMap:
		entries := record.Builder{Fields: d.arena.Fields(len(found))[:0]}
		for _, o := range found {
			entry, err := d.object(f.message, o.data)
			if err != nil {
				return entry, err
			}
			key, _ := entry.Fields()[0].Value.Key()
			entries.Set(key, entry.Fields()[1].Value)
		}
		return record.NewObject(entries.Fields), nil
	case f.list:
		items := d.arena.Values(len(found))
		for i, o := range found {
			if items[i], err = d.value(f, o); err != nil {
				return items[i], datum.InItem(i, err)
			}
		}
		return record.NewList(items), nil
	case len(found) == 0:
		return d.value(f, occurrence{})
	case len(found) == 1 || f.message == nil:
		return d.value(f, found[len(found)-1])
	}
	var merged []byte // a message that comes in parts
	for _, o := range found {
		merged = append(merged, o.data...)
	}
	if err := d.budget.Spend(int64(len(merged)), 1); err != nil {
		return record.Value{}, err
	}
	return d.message(f.message, merged)
}

func (d *decoder) value(f *field, o occurrence) (record.Value, error) {
	switch n := o.number; f.kind {
	case protoreflect.BoolKind:
		return record.NewBool(n != 0), nil
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		return record.NewInt(int64(int32(n))), nil
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return record.NewInt(int64(n)), nil
	case protoreflect.Sint32Kind:
		return record.NewInt(protowire.DecodeZigZag(n & math.MaxUint32)), nil
	case protoreflect.Sint64Kind:
		return record.NewInt(protowire.DecodeZigZag(n)), nil
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return datum.NewUint(n & math.MaxUint32), nil
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return datum.NewUint(n), nil
	case protoreflect.FloatKind:
		return datum.NewFloat(d.arena, float64(math.Float32frombits(uint32(n))), 32), nil
	case protoreflect.DoubleKind:
		return datum.NewFloat(d.arena, math.Float64frombits(n), 64), nil
	case protoreflect.EnumKind:
		if symbol := f.enum.ByNumber(protoreflect.EnumNumber(n)); symbol != nil {
			return record.NewText(string(symbol.Name())), nil
		}
		return record.NewInt(int64(int32(n))), nil
	case protoreflect.StringKind:
		return datum.NewText(d.arena, o.data)
	case protoreflect.BytesKind:
		return datum.NewBytes(d.arena, o.data), nil
	default:
		return d.message(f.message, o.data)
	}
}

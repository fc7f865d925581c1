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
	d := decoder{arena: a, style: style, budget: style.BudgetFor(data)}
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
	if m.isTimestamp {
		if v, ok := d.timestamp(m, data); ok {
			return v, nil
		}
	}
	v, err := d.object(m, data)
	if err != nil || m.special == nil {
		return v, err
	}
	return m.special.decode(d.arena, v, d.style)
}

// timestamp is a short cut for the commonest well-known type. It reports false for anything unusual.
func (d *decoder) timestamp(m *Message, data []byte) (record.Value, bool) {
	var room [2]occurrence
	found, rest := m.scanUsual(data, room[:0])
	if len(rest) > 0 || d.depth >= record.MaxDepth {
		return record.Value{}, false
	}
	var parts [2]uint64
	for i := range found {
		parts[found[i].field] = found[i].number
	}
	seconds, nanos := int64(parts[0]), int64(int32(parts[1]))
	v, ok := datum.Instant.New(d.arena, seconds, nanos, fractionDigits(nanos), d.style)
	cost := 2*record.FieldSize + len(found)*(occurrenceSize+record.ItemSize)
	return v, ok && d.budget.Spend(1, int64(cost)) == nil
}

// object decodes a message to its fields, whatever its type.
func (d *decoder) object(m *Message, data []byte) (record.Value, error) {
	var room [16]occurrence
	found, err := d.enter(m, data, room[:0])
	if err != nil {
		return record.Value{}, err
	}
	fields := d.arena.Fields(len(m.fields))[:0]
	for i := range m.fields {
		f, count := &m.fields[i], leading(found, i)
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

// enter scans a message whose fields are about to be decoded, one level deeper.
func (d *decoder) enter(m *Message, data []byte, room []occurrence) ([]occurrence, error) {
	if d.depth >= record.MaxDepth {
		return nil, datum.ErrTooDeep
	}
	found, err := d.scan(m, data, room)
	if err != nil {
		return nil, err
	}
	d.depth++
	return found, d.budget.Spend(int64(len(m.fields)), record.FieldSize)
}

// leading returns how many occurrences at the start of found are of one field.
func leading(found []occurrence, field int) (count int) {
	for count < len(found) && found[count].field == field {
		count++
	}
	return count
}

// scan returns the occurrences in data, in the order of their fields, with packed lists unpacked. It fills found, which is empty.
func (d *decoder) scan(m *Message, data []byte, found []occurrence) ([]occurrence, error) {
	found, data = m.scanUsual(data, found)
	if err := d.budget.Spend(int64(len(found)), occurrenceSize+record.ItemSize); err != nil {
		return nil, err
	}
	sorted := true
	for len(data) > 0 {
		number, wire, tagSize := protowire.ConsumeTag(data)
		if tagSize < 0 {
			return nil, wireError(tagSize)
		}
		n, content, size := consume(number, wire, data[tagSize:])
		if size < 0 {
			return nil, wireError(size)
		}
		data = data[tagSize+size:]
		f, at := m.field(number)
		packed := f != nil && f.list && wire == protowire.BytesType && f.wire != wire && f.wire != protowire.StartGroupType
		if f == nil || f.wire != wire && !packed {
			d.style.Warn(m.unknownFields)
			continue
		}
		if f.hasRivals { // the last member wins
			found = slices.DeleteFunc(found, func(other occurrence) bool { return other.field != at && m.fields[other.field].oneof == f.oneof })
		}
		sorted = sorted && (len(found) == 0 || found[len(found)-1].field <= at)
		for rest := content; !packed || len(rest) > 0; {
			if packed {
				n, content, size = consume(number, f.wire, rest)
				if size < 0 {
					return nil, wireError(size)
				}
				rest = rest[size:]
			}
			if err := d.budget.Spend(1, occurrenceSize+record.ItemSize); err != nil {
				return nil, err
			}
			found = append(found, occurrence{at, n, content})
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

// scanUsual is scan for as long as fields have tags of one byte, come in order and fit into room. It returns the rest of data.
func (m *Message) scanUsual(data []byte, room []occurrence) (found []occurrence, rest []byte) {
	room = room[:cap(room)]
	count, least := 0, 1
	for count < len(room) && len(data) > 1 && data[0] < 0x80 {
		place := int(m.usual[data[0]])
		if place < least {
			break
		}
		o, size := &room[count], 1
		switch wire, first := protowire.Type(data[0]&7), int(data[1]); {
		case wire == protowire.VarintType && first < 0x80:
			o.number = uint64(first)
		case wire == protowire.BytesType && first < 0x80 && 2+first <= len(data):
			o.data = data[2 : 2+first]
			size += first
		default:
			o.number, o.data, size = consume(protowire.Number(data[0]>>3), wire, data[1:])
		}
		if size < 0 {
			break
		}
		o.field = place - 1
		data = data[1+size:]
		least = place
		count++
	}
	return room[:count], data
}

// field returns the field of that number and its place, or nil.
func (m *Message) field(number protowire.Number) (*field, int) {
	if at := int(number) - 1; at < len(m.fields) && m.fields[at].number == number {
		return &m.fields[at], at
	}
	if at, known := m.byNumber[number]; known {
		return &m.fields[at], at
	}
	return nil, 0
}

// consume reads the number or the bytes that follow a tag.
func consume(number protowire.Number, wire protowire.Type, data []byte) (n uint64, content []byte, size int) {
	switch wire {
	case protowire.VarintType:
		n, size = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		n, size = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		var short uint32
		short, size = protowire.ConsumeFixed32(data)
		n = uint64(short)
	case protowire.BytesType:
		content, size = protowire.ConsumeBytes(data)
	case protowire.StartGroupType:
		content, size = protowire.ConsumeGroup(number, data)
	default:
		size = protowire.ConsumeFieldValue(number, wire, data)
	}
	return n, content, size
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
		for i := range found {
			if items[i], err = d.value(f, &found[i]); err != nil {
				return items[i], datum.InItem(i, err)
			}
		}
		return record.NewList(items), nil
	case len(found) == 0:
		return d.value(f, &occurrence{})
	case len(found) == 1 || f.message == nil:
		return d.value(f, &found[len(found)-1])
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

func (d *decoder) value(f *field, o *occurrence) (record.Value, error) {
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
		if n < uint64(len(f.symbols)) {
			return record.NewText(f.symbols[n]), nil
		}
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

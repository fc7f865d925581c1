package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// Decode implements datum.Codec.
func (s *Schema) Decode(a *record.Arena, data []byte, style datum.Style) (record.Value, error) {
	if s.onlyBytes && style.Confluent {
		length := binary.AppendVarint(a.Room(binary.MaxVarintLen64+len(data)), int64(len(data)))
		data = append(length, data...)
	}
	d := decoder{arena: a, rest: data, style: style, budget: style.BudgetFor(data)}
	v, err := d.value(s)
	if err == nil && len(d.rest) > 0 {
		err = fmt.Errorf("%d of its %d bytes are left over, so it was written with another schema", len(d.rest), len(data))
	}
	return v, err
}

type decoder struct {
	arena  *record.Arena
	rest   []byte
	style  datum.Style
	budget datum.Budget
	depth  int
}

func (d *decoder) long() (int64, error) {
	if len(d.rest) > 0 && d.rest[0] < 0x80 { // as most lengths and indexes are
		zigzag := int64(d.rest[0])
		d.rest = d.rest[1:]
		return zigzag>>1 ^ -(zigzag & 1), nil
	}
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		if size == 0 {
			return 0, datum.ErrCut
		}
		return 0, errors.New("a number is longer than 64 bits")
	}
	d.rest = d.rest[size:]
	return n, nil
}

func (d *decoder) take(size int64) ([]byte, error) {
	if size < 0 || size > int64(len(d.rest)) {
		return nil, datum.ErrCut
	}
	data := d.rest[:size]
	d.rest = d.rest[size:]
	return data, nil
}

func (d *decoder) sized() ([]byte, error) {
	size, err := d.long()
	if err != nil {
		return nil, err
	}
	return d.take(size)
}

func (d *decoder) index(count int, of string) (int, error) {
	n, err := d.long()
	if err == nil && (n < 0 || n >= int64(count)) {
		err = fmt.Errorf("there is no %s number %d", of, n)
	}
	return int(n), err
}

func (d *decoder) value(s *Schema) (v record.Value, err error) {
	var data []byte
	var at int
	switch s.kind {
	case nullKind:
	case booleanKind:
		if data, err = d.take(1); err == nil && data[0] > 1 {
			err = fmt.Errorf("%d is neither true nor false", data[0])
		}
		v = record.NewBool(err == nil && data[0] == 1)
	case intKind, longKind:
		return d.integer(s)
	case floatKind:
		if data, err = d.take(4); err == nil {
			v = datum.NewFloat(d.arena, float64(math.Float32frombits(binary.LittleEndian.Uint32(data))), 32)
		}
	case doubleKind:
		if data, err = d.take(8); err == nil {
			v = datum.NewFloat(d.arena, math.Float64frombits(binary.LittleEndian.Uint64(data)), 64)
		}
	case stringKind:
		if data, err = d.sized(); err == nil {
			return datum.NewText(d.arena, data)
		}
	case bytesKind:
		if data, err = d.sized(); err == nil {
			return d.bytes(s, data)
		}
	case fixedKind:
		if data, err = d.take(int64(s.size)); err == nil {
			return d.bytes(s, data)
		}
	case enumKind:
		if at, err = d.index(len(s.symbols), "symbol"); err == nil {
			v = record.NewText(s.symbols[at])
			if s.symbols[at] == "" {
				err = fmt.Errorf("the reader's %s has neither the writer's symbol number %d nor a default", s.name, at)
			}
		}
	case unionKind:
		if at, err = d.index(len(s.branches), "branch"); err == nil {
			return d.branch(&s.branches[at])
		}
	case branchKind:
		return d.branch(&s.branches[0])
	case mismatchKind:
		err = errors.New(s.name)
	default:
		return d.nested(s)
	}
	return v, err
}

func (d *decoder) integer(s *Schema) (record.Value, error) {
	n, err := d.long()
	if err == nil && s.kind == intKind && int64(int32(n)) != n {
		err = errors.New("an int is longer than 32 bits")
	}
	if unit := s.logical.unit; unit != 0 && !d.style.Strict && err == nil {
		seconds, nanos, digits := n*int64(day/time.Second), int64(0), 0
		switch unit { // a constant divides many times faster than a variable
		case time.Millisecond:
			seconds, nanos, digits = n/1e3, n%1e3*1e6, 3
		case time.Microsecond:
			seconds, nanos, digits = n/1e6, n%1e6*1e3, 6
		case time.Nanosecond:
			seconds, nanos, digits = n/1e9, n%1e9, 9
		default:
		}
		if nanos < 0 {
			seconds, nanos = seconds-1, nanos+1e9
		}
		if v, ok := s.logical.clock.New(d.arena, seconds, nanos, digits, d.style); ok {
			return v, nil
		}
	}
	return record.NewInt(n), err
}

func (d *decoder) bytes(s *Schema, data []byte) (record.Value, error) {
	switch {
	case d.style.Strict:
		codePoints := make([]rune, len(data))
		for i, b := range data {
			codePoints[i] = rune(b)
		}
		return record.NewText(string(codePoints)), nil
	case s.logical.form == decimalForm:
		return datum.NewDecimal(data, s.logical.scale)
	case s.logical.form == bigDecimalForm:
		return newBigDecimal(data)
	case s.logical.form == uuidForm:
		return record.NewText(datum.UUID(data)), nil
	case s.logical.form == durationForm:
		return newDuration(d.arena, data), d.budget.Spend(int64(len(durationParts)), record.FieldSize)
	}
	return datum.NewBytes(d.arena, data), nil
}

func (d *decoder) nested(s *Schema) (v record.Value, err error) {
	d.depth++
	if d.depth > record.MaxDepth {
		return v, datum.ErrTooDeep
	}
	switch s.kind {
	case recordKind:
		v, err = d.record(s)
	case arrayKind:
		v, err = d.array(s)
	default:
		v, err = d.entries(s)
	}
	d.depth--
	return v, err
}

func (d *decoder) record(s *Schema) (record.Value, error) {
	if err := d.budget.Spend(int64(max(len(s.names.List), len(s.fields))), record.FieldSize); err != nil {
		return record.Value{}, err
	}
	fields := d.arena.Fields(len(s.names.List))
	for i := range s.fields {
		f := &s.fields[i]
		v, err := d.value(f.schema)
		if err != nil {
			return v, datum.InField(f.name, err)
		}
		if f.at >= 0 {
			fields[f.at].Set(f.name, v)
		}
	}
	rest := d.rest
	for i := range s.added {
		f := &s.added[i]
		d.rest = f.datum
		v, err := d.value(f.schema)
		if err != nil {
			return v, datum.InField(f.name, err)
		}
		fields[f.at].Set(f.name, v)
	}
	d.rest = rest
	return record.NewObject(fields), nil
}

// block returns the number of items in the next block of an array or a map; 0 ends it.
func (d *decoder) block(itemSize int64) (int, error) {
	count, err := d.long()
	if err == nil && count < 0 { // its size in bytes follows
		count = -max(count, -math.MaxInt64)
		_, err = d.long()
	}
	if err == nil {
		err = d.budget.Spend(count, itemSize)
	}
	return int(count), err
}

func (d *decoder) array(s *Schema) (record.Value, error) {
	var items []record.Value
	for {
		count, err := d.block(record.ItemSize)
		if err != nil || count == 0 {
			return record.NewList(items), err
		}
		if items == nil {
			items = d.arena.Values(min(count, len(d.rest)))[:0]
		}
		for range count {
			v, err := d.value(s.items)
			if err != nil {
				return v, datum.InItem(len(items), err)
			}
			items = append(items, v)
		}
	}
}

func (d *decoder) entries(s *Schema) (record.Value, error) {
	var entries record.Builder
	for {
		count, err := d.block(record.FieldSize)
		if err != nil || count == 0 {
			return record.NewObject(entries.Fields), err
		}
		if entries.Fields == nil {
			entries.Fields = d.arena.Fields(min(count, len(d.rest)))[:0]
		}
		for range count {
			key, err := d.value(mapKey)
			if err != nil {
				return key, err
			}
			v, err := d.value(s.items)
			if err != nil {
				return v, datum.InField(key.Text(), err)
			}
			entries.Set(key.Text(), v)
		}
	}
}

var mapKey = &Schema{kind: stringKind, name: "string"}

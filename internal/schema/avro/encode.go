package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// Encode implements datum.Codec.
func (s *Schema) Encode(dst []byte, v record.Value, style datum.Style) ([]byte, error) {
	e := encoder{strict: style.Strict, limit: len(dst) + record.MaxSize}
	out, err := e.value(dst, s, v)
	if err == nil && s.onlyBytes && style.Confluent {
		_, lengthSize := binary.Varint(out[len(dst):])
		out = slices.Delete(out, len(dst), len(dst)+lengthSize)
	}
	return out, err
}

type encoder struct {
	strict bool
	// defaults is set inside a default, which is strict but for its unions: they name no branch.
	defaults bool
	limit    int
	depth    int
	misses   int
	// comparing is set while a union tries one of several like branches. Only then is loss kept up.
	comparing bool
	loss      loss
}

func (e *encoder) value(dst []byte, s *Schema, v record.Value) ([]byte, error) {
	switch s.kind {
	case nullKind:
		if !v.IsNil() {
			return nil, datum.Mismatch(v, "null")
		}
		return dst, nil
	case booleanKind:
		b, err := datum.Bool(v)
		if b {
			return append(dst, 1), nil
		}
		return append(dst, 0), err
	case intKind, longKind:
		n, err := e.integer(s, v)
		return binary.AppendVarint(dst, n), err
	case floatKind:
		f, err := e.float(v, 32)
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f))), err
	case doubleKind:
		f, err := e.float(v, 64)
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), err
	case stringKind:
		text, err := datum.Text(v)
		if err == nil && s.logical.form == uuidForm && !e.defaults && !isUUID(text) {
			err = datum.Mismatch(v, uuidExample)
		}
		return append(binary.AppendVarint(dst, int64(len(text))), text...), err
	case bytesKind, fixedKind:
		return e.bytes(dst, s, v)
	case enumKind:
		at := slices.Index(s.symbols, v.Content().Text())
		if at < 0 {
			return nil, datum.Mismatch(v, fmt.Sprintf("one of %.200s", strings.Join(s.symbols, ", ")))
		}
		return binary.AppendVarint(dst, int64(at)), nil
	case unionKind:
		return e.union(dst, s, v)
	default:
		return e.nested(dst, s, v)
	}
}

func (e *encoder) float(v record.Value, bits int) (float64, error) {
	f, err := datum.Float(v, bits, false)
	if err == nil && e.comparing {
		e.loss = max(e.loss, lossOf(v, f, bits))
	}
	return f, err
}

func (e *encoder) integer(s *Schema, v record.Value) (int64, error) {
	bits, unit := 64, s.logical.unit
	if s.kind == intKind {
		bits = 32
	}
	if unit == 0 || v.Kind() == record.Number {
		n, err := datum.Int(v, bits, s.kind == longKind)
		if err == nil && s.logical.clock == datum.TimeOfDay && !e.defaults && (n < 0 || n >= int64(day/unit)) {
			err = datum.Mismatch(v, fmt.Sprintf("a time of day, from 0 to %d", int64(day/unit)-1))
		}
		return n, err
	}
	t, err := s.logical.clock.Read(v, unit)
	switch {
	case err != nil:
		return 0, err
	case unit == day:
		return t.Unix() / int64(day/time.Second), nil
	case unit == time.Nanosecond && !time.Unix(0, t.UnixNano()).Equal(t):
		return 0, datum.Mismatch(v, "a time from 1678 to 2261")
	}
	return t.Unix()*int64(time.Second/unit) + int64(t.Nanosecond())/int64(unit), nil
}

func (e *encoder) bytes(dst []byte, s *Schema, v record.Value) (_ []byte, err error) {
	var room [24]byte
	data := room[:0]
	switch {
	case e.strict && v.Kind() == record.Text:
		for _, r := range v.Text() {
			if r > math.MaxUint8 {
				return nil, datum.Mismatch(v, `bytes as the characters \u0000 to \u00ff`)
			}
			data = append(data, byte(r))
		}
	case s.logical.form == decimalForm:
		if data, err = datum.AppendUnscaled(data, v, s.logical.precision, s.logical.scale); err == nil && len(data) <= s.size {
			for range s.size - len(data) {
				dst = append(dst, byte(int8(data[0])>>7)) // the sign
			}
			return append(dst, data...), nil
		}
	case s.logical.form == bigDecimalForm:
		data, err = bigDecimalBytes(v)
	case s.logical.form == uuidForm:
		data, err = uuidBytes(v)
	case s.logical.form == durationForm:
		data, err = durationBytes(v)
	default:
		data, err = datum.Bytes(v)
	}
	switch {
	case err != nil:
		return nil, err
	case s.kind == bytesKind:
		dst = binary.AppendVarint(dst, int64(len(data)))
	case len(data) != s.size:
		return nil, fmt.Errorf("expected %d bytes, not %d", s.size, len(data))
	}
	return append(dst, data...), nil
}

func (e *encoder) nested(dst []byte, s *Schema, v record.Value) (_ []byte, err error) {
	if e.depth >= record.MaxDepth {
		return nil, datum.ErrTooDeep
	}
	e.depth++
	switch s.kind {
	case recordKind:
		dst, err = e.record(dst, s, v)
	case arrayKind:
		dst, err = e.array(dst, s, v)
	default:
		dst, err = e.entries(dst, s, v)
	}
	e.depth--
	if err == nil && len(dst) > e.limit {
		err = errors.New("it is " + record.OverLimit)
	}
	return dst, err
}

func (e *encoder) record(dst []byte, s *Schema, v record.Value) ([]byte, error) {
	var room [24]*record.Value
	given, err := s.names.Match(v, room[:])
	for i := 0; err == nil && i < len(given); i++ {
		f := &s.fields[i]
		if given[i] != nil {
			dst, err = e.value(dst, f.schema, *given[i])
		} else {
			dst, err = e.initial(dst, f)
		}
		if err != nil {
			err = datum.InField(f.name, err)
		}
	}
	return dst, err
}

var errNoDefault = errors.New("the field is missing, and has no default")

func (e *encoder) initial(dst []byte, f *field) ([]byte, error) {
	if f.initial == nil {
		return nil, errNoDefault
	}
	strict, defaults := e.strict, e.defaults
	e.strict, e.defaults = true, true
	dst, err := e.value(dst, f.schema, *f.initial)
	e.strict, e.defaults = strict, defaults
	if err != nil {
		return nil, errors.New("the field is missing, and its default does not fit its type")
	}
	return dst, nil
}

func (e *encoder) array(dst []byte, s *Schema, v record.Value) ([]byte, error) {
	items, err := datum.Items(v)
	if len(items) > 0 {
		dst = binary.AppendVarint(dst, int64(len(items)))
	}
	for i := 0; i < len(items) && len(dst) <= e.limit; i++ {
		if dst, err = e.value(dst, s.items, items[i]); err != nil {
			return nil, datum.InItem(i, err)
		}
	}
	return append(dst, 0), err
}

func (e *encoder) entries(dst []byte, s *Schema, v record.Value) (_ []byte, err error) {
	if v.Kind() != record.Object && v.Kind() != record.Table {
		return nil, datum.Mismatch(v, "an object")
	}
	entries := v.Members()
	if len(entries) > 0 {
		dst = binary.AppendVarint(dst, int64(len(entries)))
	}
	for i := 0; i < len(entries) && len(dst) <= e.limit; i++ {
		if dst, err = e.value(dst, mapKey, record.NewText(entries[i].Name)); err == nil {
			dst, err = e.value(dst, s.items, entries[i].Value)
		}
		if err != nil {
			return nil, datum.InField(entries[i].Name, err)
		}
	}
	return append(dst, 0), nil
}

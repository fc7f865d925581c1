package avro

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// logical is a logical type. The zero value is none.
type logical struct {
	form      form
	precision int // of a decimal; 0 is no limit
	scale     int32
	clock     datum.Clock
	unit      time.Duration // of a time; 0 for other types
}

// form is what bytes, a fixed or a string stand for.
type form uint8

const (
	plain form = iota
	decimalForm
	bigDecimalForm
	uuidForm
	durationForm
)

const (
	day          = 24 * time.Hour
	uuidSize     = 16
	durationSize = 12
)

var times = map[string]struct {
	on    kind
	clock datum.Clock
	unit  time.Duration
}{
	"date":                   {intKind, datum.Date, day},
	"time-millis":            {intKind, datum.TimeOfDay, time.Millisecond},
	"time-micros":            {longKind, datum.TimeOfDay, time.Microsecond},
	"timestamp-millis":       {longKind, datum.Instant, time.Millisecond},
	"timestamp-micros":       {longKind, datum.Instant, time.Microsecond},
	"timestamp-nanos":        {longKind, datum.Instant, time.Nanosecond},
	"local-timestamp-millis": {longKind, datum.Local, time.Millisecond},
	"local-timestamp-micros": {longKind, datum.Local, time.Microsecond},
	"local-timestamp-nanos":  {longKind, datum.Local, time.Nanosecond},
}

// logicalOf ignores a logical type that is unknown or invalid, as the specification asks.
func logicalOf(s *Schema, v record.Value) logical {
	name := attribute(v, "logicalType").Text()
	t, isTime := times[name]
	switch {
	case isTime && t.on == s.kind:
		return logical{clock: t.clock, unit: t.unit}
	case name == "decimal" && (s.kind == bytesKind || s.kind == fixedKind):
		return decimalOf(v)
	case name == "big-decimal" && s.kind == bytesKind:
		return logical{form: bigDecimalForm}
	case name == "uuid" && (s.kind == stringKind || s.size == uuidSize):
		return logical{form: uuidForm}
	case name == "duration" && s.size == durationSize:
		return logical{form: durationForm}
	}
	return logical{}
}

// decimalOf also takes the scales that the specification rules out, but that Kafka Connect copies from
// a database. Oracle's NUMBER gets the scale 127 and the precision 64, which then limits nothing.
func decimalOf(v record.Value) logical {
	precision, _ := datum.Int(attribute(v, "precision"), 32, true)
	scale, err := datum.Int(attribute(v, "scale"), 32, true)
	badScale := err != nil && !attribute(v, "scale").IsNil() || max(scale, -scale) > record.MaxDigits
	if precision <= 0 || badScale {
		return logical{}
	}
	if scale > precision {
		precision = 0
	}
	return logical{form: decimalForm, precision: int(precision), scale: int32(scale)}
}

var errBigDecimal = errors.New("the bytes are not a big-decimal")

// newBigDecimal reads an unscaled number as Avro's bytes, and then its scale as an int.
func newBigDecimal(data []byte) (record.Value, error) {
	inner := decoder{rest: data}
	unscaled, err := inner.sized()
	if err != nil {
		return record.Value{}, errBigDecimal
	}
	scale, err := inner.long()
	if err != nil || len(unscaled) == 0 || len(inner.rest) > 0 || int64(int32(scale)) != scale {
		return record.Value{}, errBigDecimal
	}
	return datum.NewDecimal(unscaled, int32(scale))
}

func bigDecimalBytes(v record.Value) ([]byte, error) {
	scale := datum.Places(v)
	unscaled, err := datum.AppendUnscaled(nil, v, 0, scale)
	data := append(binary.AppendVarint(nil, int64(len(unscaled))), unscaled...)
	return binary.AppendVarint(data, int64(scale)), err
}

const uuidExample = "a UUID such as 123e4567-e89b-12d3-a456-426614174000"

// isUUID reports whether text has the five groups of RFC 4122, which Java's readers insist on.
func isUUID(text string) bool {
	const shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	if len(text) != len(shape) {
		return false
	}
	for i := range len(shape) {
		allowed := "0123456789abcdefABCDEF"
		if shape[i] == '-' {
			allowed = "-"
		}
		if strings.IndexByte(allowed, text[i]) < 0 {
			return false
		}
	}
	return true
}

// uuidBytes also takes the 32 digits without hyphens, since a fixed stores no spelling.
func uuidBytes(v record.Value) ([]byte, error) {
	digits := v.Content().Text()
	if isUUID(digits) {
		digits = strings.ReplaceAll(digits, "-", "")
	}
	data, err := hex.DecodeString(digits)
	if err != nil || len(data) != uuidSize {
		return nil, datum.Mismatch(v, uuidExample)
	}
	return data, nil
}

// durationParts are unsigned numbers of four bytes each, with the low byte first.
var durationParts = [...]string{"months", "days", "milliseconds"}

var durationNames = sync.OnceValue(func() *datum.Names {
	var names datum.Names
	for _, part := range durationParts {
		names.Add(part)
	}
	return &names
})

func newDuration(a *record.Arena, data []byte) record.Value {
	fields := a.Fields(len(durationParts))
	for i, part := range durationParts {
		fields[i].Set(part, record.NewInt(int64(binary.LittleEndian.Uint32(data[4*i:]))))
	}
	return record.NewObject(fields)
}

// durationBytes takes an object, in which a missing part is 0, or a rule's duration.
func durationBytes(v record.Value) ([]byte, error) {
	if v.Kind() == record.Duration {
		v = record.NewObject([]record.Field{{Name: "milliseconds", Value: record.NewInt(v.Duration().Milliseconds())}})
	}
	if v.Kind() != record.Object {
		return nil, datum.Mismatch(v, `a duration such as {"months":1,"days":2,"milliseconds":3}`)
	}
	given, err := durationNames().Match(v, nil)
	if err != nil {
		return nil, err
	}
	data := make([]byte, durationSize)
	for i, part := range given {
		if part == nil {
			continue
		}
		n, err := datum.Uint(*part, 32)
		if err != nil {
			return nil, datum.InField(durationParts[i], err)
		}
		binary.LittleEndian.PutUint32(data[4*i:], uint32(n))
	}
	return data, nil
}

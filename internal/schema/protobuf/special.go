package protobuf

import (
	"strings"
	"time"
	"unicode"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/reflect/protoreflect"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

const anyValue, timestampName = "google.protobuf.Value", "google.protobuf.Timestamp"

// special is a well-known message that stands for one value, such as a timestamp. It
// turns the message's object into that value and back. One out of range stays an object.
type special struct {
	decode func(a *record.Arena, object record.Value, style datum.Style) (record.Value, error)
	encode func(v record.Value) (object record.Value, err error)
}

func specialFor(d protoreflect.MessageDescriptor) *special {
	switch name := string(d.FullName()); {
	case name == timestampName:
		return &special{decodeTimestamp, orObject(encodeTimestamp)}
	case name == "google.protobuf.Duration":
		return &special{decodeDuration, orObject(encodeDuration)}
	case name == "google.protobuf.FieldMask":
		return &special{decodeUnchanged, orObject(encodeFieldMask)}
	case name == "google.type.Date":
		return &special{decodeDate, orObject(encodeDate)}
	case name == "google.type.TimeOfDay":
		return &special{decodeTimeOfDay, orObject(encodeTimeOfDay)}
	case name == "confluent.type.Decimal":
		return &special{decodeDecimal, orObject(encodeDecimal)}
	case name == anyValue:
		return &special{decodeOnlyField, encodeAnyValue}
	case d.Fields().Len() == 1 && (d.ParentFile().Path() == "google/protobuf/wrappers.proto" ||
		name == "google.protobuf.Struct" || name == "google.protobuf.ListValue"):
		only := string(d.Fields().Get(0).Name())
		return &special{decodeOnlyField, func(v record.Value) (record.Value, error) { return oneField(only, v), nil }}
	}
	return nil
}

func orObject(encode func(record.Value) (record.Value, error)) func(record.Value) (record.Value, error) {
	return func(v record.Value) (record.Value, error) {
		if v.Content().Kind() == record.Object {
			return v, nil
		}
		return encode(v)
	}
}

func oneField(name string, v record.Value) record.Value {
	return record.NewObject([]record.Field{{Name: name, Value: v}})
}

func number(name string, n int64) record.Field {
	return record.Field{Name: name, Value: record.NewInt(n)}
}

func numberIn(object record.Value, name string) int64 {
	v, _ := object.Get(name)
	n, _, _ := v.Scaled()
	return n
}

func decodeOnlyField(_ *record.Arena, object record.Value, _ datum.Style) (record.Value, error) {
	if fields := object.Fields(); len(fields) > 0 && fields[0].Name != "null_value" {
		return fields[0].Value, nil
	}
	return record.Value{}, nil
}

func encodeAnyValue(v record.Value) (record.Value, error) {
	switch v.Kind() {
	case record.Nil:
		return oneField("null_value", record.NewInt(0)), nil
	case record.Number:
		return oneField("number_value", v), nil
	case record.Bool:
		return oneField("bool_value", v), nil
	case record.List:
		return oneField("list_value", v), nil
	case record.Object, record.Table:
		return oneField("struct_value", v), nil
	default:
		return oneField("string_value", v), nil
	}
}

func decodeUnchanged(_ *record.Arena, object record.Value, _ datum.Style) (record.Value, error) {
	return object, nil
}

// encodeFieldMask reads protojson's form, in which the paths are in camel case with commas between them.
func encodeFieldMask(v record.Value) (record.Value, error) {
	text, err := datum.Text(v)
	if err != nil || text == "" {
		return record.NewObject(nil), err
	}
	var paths []record.Value
	for camel := range strings.SplitSeq(text, ",") {
		var path strings.Builder
		for _, r := range camel {
			if unicode.IsUpper(r) {
				path.WriteByte('_')
			}
			path.WriteRune(unicode.ToLower(r))
		}
		if !protoreflect.FullName(path.String()).IsValid() {
			return v, datum.Mismatch(v, "paths such as id,buyer.fullName")
		}
		paths = append(paths, record.NewText(path.String()))
	}
	return oneField("paths", record.NewList(paths)), nil
}

// fractionDigits returns how many digits protojson shows after the seconds: 0, 3, 6 or 9.
func fractionDigits(nanos int64) int {
	digits := 9
	for ; digits > 0 && nanos%1000 == 0; nanos /= 1000 {
		digits -= 3
	}
	return digits
}

func newTime(a *record.Arena, clock datum.Clock, seconds int64, object record.Value, style datum.Style) record.Value {
	nanos := numberIn(object, "nanos")
	if v, ok := clock.New(a, seconds, nanos, fractionDigits(nanos), style); ok {
		return v
	}
	return object
}

func decodeTimestamp(a *record.Arena, object record.Value, style datum.Style) (record.Value, error) {
	return newTime(a, datum.Instant, numberIn(object, "seconds"), object, style), nil
}

func encodeTimestamp(v record.Value) (record.Value, error) {
	t, err := datum.Instant.Read(v, time.Nanosecond)
	return record.NewObject([]record.Field{number("seconds", t.Unix()), number("nanos", int64(t.Nanosecond()))}), err
}

func decodeDate(a *record.Arena, object record.Value, style datum.Style) (record.Value, error) {
	month, day := time.Month(numberIn(object, "month")), int(numberIn(object, "day"))
	t := time.Date(int(numberIn(object, "year")), month, day, 0, 0, 0, 0, time.UTC)
	if t.Month() != month || t.Day() != day { // such as a year alone
		return object, nil
	}
	return newTime(a, datum.Date, t.Unix(), object, style), nil
}

func encodeDate(v record.Value) (record.Value, error) {
	t, err := datum.Date.Read(v, time.Nanosecond)
	return record.NewObject([]record.Field{number("year", int64(t.Year())), number("month", int64(t.Month())), number("day", int64(t.Day()))}), err
}

func decodeTimeOfDay(a *record.Arena, object record.Value, style datum.Style) (record.Value, error) {
	minutes, seconds := numberIn(object, "minutes"), numberIn(object, "seconds")
	if min(minutes, seconds) < 0 || max(minutes, seconds) > 59 {
		return object, nil
	}
	return newTime(a, datum.TimeOfDay, (numberIn(object, "hours")*60+minutes)*60+seconds, object, style), nil
}

func encodeTimeOfDay(v record.Value) (record.Value, error) {
	t, err := datum.TimeOfDay.Read(v, time.Nanosecond)
	return record.NewObject([]record.Field{
		number("hours", int64(t.Hour())), number("minutes", int64(t.Minute())), number("seconds", int64(t.Second())), number("nanos", int64(t.Nanosecond())),
	}), err
}

func decodeDuration(_ *record.Arena, object record.Value, _ datum.Style) (record.Value, error) {
	nanos := numberIn(object, "nanos")
	seconds := decimal.New(numberIn(object, "seconds"), 0).Add(decimal.New(nanos, -9))
	return record.NewText(seconds.StringFixed(int32(fractionDigits(nanos))) + "s"), nil
}

func encodeDuration(v record.Value) (record.Value, error) {
	digits, marked := strings.CutSuffix(v.Content().Text(), "s")
	spelled, _ := record.ParseNumber(digits)
	seconds, ok := spelled.Decimal()
	if v.Kind() == record.Duration {
		seconds, ok, marked = decimal.New(int64(v.Duration()), -9), true, true
	}
	if !ok || !marked || !seconds.Shift(9).IsInteger() || !seconds.BigInt().IsInt64() {
		return v, datum.Mismatch(v, "a duration in seconds, such as 1.5s")
	}
	return record.NewObject([]record.Field{number("seconds", seconds.IntPart()), number("nanos", seconds.Sub(seconds.Truncate(0)).Shift(9).IntPart())}), nil
}

func decodeDecimal(_ *record.Arena, object record.Value, _ datum.Style) (record.Value, error) {
	value, _ := object.Get("value")
	unscaled, err := datum.Bytes(value)
	if err != nil {
		return value, err
	}
	return datum.NewDecimal(unscaled, int32(numberIn(object, "scale")))
}

// encodeDecimal leaves out the precision, since readers round to it.
func encodeDecimal(v record.Value) (record.Value, error) {
	scale := datum.Places(v)
	unscaled, err := datum.AppendUnscaled(nil, v, 0, scale)
	return record.NewObject([]record.Field{{Name: "value", Value: record.NewBinary(string(unscaled))}, number("scale", int64(scale))}), err
}

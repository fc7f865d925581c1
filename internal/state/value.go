package state

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// A remembered value is stored as JSON. What JSON cannot say is wrapped, as in
// {"$type":"date","value":"2026-01-31T00:00:00Z"}. The type is some words, and a third field may add to the value.
const typeField = "$type"

func encodeValue(v record.Value) ([]byte, error) {
	if v.Size() > 64*MaxValue { // before any copy is made
		return nil, errTooLarge
	}
	plain, err := wrap(v, 0)
	if err != nil {
		return nil, err
	}
	data, err := json.Append(nil, plain)
	if len(data) > MaxValue {
		return nil, errTooLarge
	}
	return data, err
}

var errTooLarge = fault.New(fault.BadOutput, "the value is larger than the limit of 900 KiB")

// maxDepth leaves room for the wrappers within what the JSON parser takes.
const maxDepth = record.MaxDepth / 4

func wrapped(words []string, v record.Value, more ...record.Field) record.Value {
	if len(words) == 0 {
		return v
	}
	fields := []record.Field{{Name: typeField, Value: record.NewText(strings.Join(words, " "))}, {Name: "value", Value: v}}
	return record.NewObject(append(fields, more...))
}

// marks are the words for where text or an object came from, which decides how rules and formats treat it.
var marks = []struct {
	word string
	has  func(record.Value) bool
}{
	{"untyped", record.Value.Untyped}, {"doubtful", record.Value.Doubtful}, {"bytes", record.Value.Binary},
	{"row", record.Value.IsRow}, {"element", record.Value.IsElement}, {"lone", record.Value.IsLone},
	{"segment", record.Value.IsSegment}, {"comma", record.Value.DecimalComma},
}

// wrap returns v as a value that JSON holds whole.
func wrap(v record.Value, depth int) (_ record.Value, err error) {
	var words []string
	for _, mark := range marks {
		if mark.has(v) {
			words = append(words, mark.word)
		}
	}
	switch kind := v.Kind(); {
	case depth > maxDepth:
		return v, fault.New(fault.BadOutput, "the value is nested deeper than the limit of %d levels", maxDepth)
	case kind == record.Table:
		return v, fault.New(fault.BadOutput, "a look-up table cannot be remembered")
	case v.IsMessage():
		return v, fault.Hint(fault.New(fault.BadOutput, "a whole message cannot be remembered"), "remember its value, or an object of the parts that you need")
	case kind == record.Time:
		zone := record.Field{Name: "zone", Value: record.NewText(v.Time().Location().String())}
		text, err := v.Time().MarshalText()
		return wrapped([]string{"date"}, record.ViewText(text), zone), fault.Default(fault.BadOutput, err)
	case kind == record.Duration:
		return wrapped([]string{"duration"}, record.NewText(v.Duration().String())), nil
	case kind == record.Text && !utf8.ValidString(v.Text()):
		return wrapped(append(words, "base64"), record.NewText(base64.StdEncoding.EncodeToString([]byte(v.Text())))), nil
	case kind == record.Text:
		return wrapped(words, record.NewText(v.Text())), nil
	case kind == record.List:
		items := slices.Clone(v.Items())
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = wrap(items[i], depth+1)
		}
		return record.NewList(items), err
	case kind == record.Object:
		return wrapObject(v, words, depth)
	}
	return v, nil
}

func wrapObject(v record.Value, words []string, depth int) (_ record.Value, err error) {
	fields := slices.Clone(v.Fields())
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i].Value, err = wrap(fields[i].Value, depth+1)
	}
	if len(words) == 0 && isWrapper(v) {
		words = []string{"object"}
	}
	if !v.HasOrder() {
		return wrapped(words, record.NewObject(fields)), err
	}
	var order []record.Value // names and values in turn, since names repeat
	for _, part := range v.Order() {
		order = append(order, record.NewText(part.Name), part.Value)
	}
	list, orderErr := wrap(record.NewList(order), depth)
	return wrapped(words, record.NewObject(fields), record.Field{Name: "order", Value: list}), errors.Join(err, orderErr)
}

func isWrapper(v record.Value) bool { return len(v.Fields()) > 0 && v.Fields()[0].Name == typeField }

// decodeValue returns a value that shares data.
func decodeValue(a *record.Arena, data []byte) (record.Value, error) {
	v, err := json.Parse(a, jsonscan.View(data))
	if err != nil {
		return v, err
	}
	return unwrap(v)
}

// unwrap undoes wrap. It changes the lists and objects of v, which must be the caller's own.
func unwrap(v record.Value) (_ record.Value, err error) {
	if !isWrapper(v) {
		return v, unwrapMembers(v)
	}
	words := strings.Fields(v.Fields()[0].Value.Text())
	inner, _ := v.Get("value")
	if err := unwrapMembers(inner); err != nil {
		return v, err
	}
	if slices.Contains(words, "base64") {
		data, err := base64.StdEncoding.DecodeString(inner.Text())
		if err != nil {
			return v, err
		}
		inner = record.ViewText(data)
	}
	if order, ok := v.Get("order"); ok {
		err = unwrapMembers(order)
		var parts []record.Field
		for items := order.Items(); len(items) >= 2; items = items[2:] {
			parts = append(parts, record.Field{Name: items[0].Text(), Value: items[1]})
		}
		inner = record.NewOrdered(slices.Clip(inner.Fields()), parts)
	}
	for i := 0; i < len(words) && err == nil; i++ {
		inner, err = asType(words[i], inner, v)
	}
	return inner, err
}

func unwrapMembers(v record.Value) (err error) {
	items, fields := v.Items(), v.Fields()
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = unwrap(items[i])
	}
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i].Value, err = unwrap(fields[i].Value)
	}
	return err
}

// asType applies one word of a wrapper's type.
func asType(word string, v, wrapper record.Value) (record.Value, error) {
	switch word {
	case "object", "base64":
		return v, nil
	case "untyped":
		return record.NewUntyped(v.Text()), nil
	case "doubtful":
		return record.NewDoubtful(v.Text()), nil
	case "bytes":
		return record.NewBinary(v.Text()), nil
	case "row":
		return record.NewRow(v.Fields()), nil
	case "element":
		return v.AsElement(), nil
	case "segment":
		return v.AsSegment(), nil
	case "comma":
		return v.WithDecimalComma(), nil
	case "lone":
		return v.AsLone(), nil
	case "duration":
		d, err := time.ParseDuration(v.Text())
		return record.NewDuration(d), err
	case "date":
		zone, _ := wrapper.Get("zone")
		t, err := time.Parse(time.RFC3339Nano, v.Text())
		return record.NewTime(inZone(t, zone.Text())), err
	}
	return v, fmt.Errorf("its value has the unknown type %s", record.Excerpt(word))
}

// inZone puts t in the named zone, so that adding days to it heeds summer time. If there is no such zone, or it has
// another offset at that moment, t keeps its offset.
func inZone(t time.Time, name string) time.Time {
	_, offset := t.Zone()
	if zone := loadZone(name); zone != nil {
		if _, there := t.In(zone).Zone(); there == offset {
			return t.In(zone)
		}
	}
	return t.In(time.FixedZone(name, offset))
}

var zones sync.Map // of *time.Location by name, since loading one reads a file

func loadZone(name string) *time.Location {
	zone, known := zones.Load(name)
	if !known {
		zone, _ = time.LoadLocation(strings.Clone(name)) // nil for a name that only stands for an offset
		zones.Store(strings.Clone(name), zone)
	}
	return zone.(*time.Location)
}

package maptest

import (
	"fmt"
	"strings"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// narrow drops the fields of got that want does not name, at every depth.
func narrow(got, want record.Value) record.Value {
	switch {
	case got.Kind() == record.List && want.Kind() == record.List:
		items := make([]record.Value, len(got.Items()))
		for i, item := range got.Items() {
			items[i] = narrow(item, itemOf(want, i))
		}
		return record.NewList(items)
	case got.Kind() == record.Object && want.Kind() == record.Object:
		var fields []record.Field
		for _, wanted := range want.Fields() {
			if value, found := got.Get(wanted.Name); found || wanted.Value.IsNil() {
				fields = append(fields, record.Field{Name: wanted.Name, Value: narrow(value, wanted.Value)})
			}
		}
		return record.NewObject(fields)
	}
	return got
}

// differences returns a line for each place where got is not what want says.
func differences(path string, want, got record.Value) (lines []string) {
	switch {
	case want.Kind() == record.Object && got.Kind() == record.Object:
		for _, wanted := range want.Fields() {
			at := path + "." + wanted.Name
			if value, found := got.Get(wanted.Name); found || wanted.Value.IsNil() {
				lines = append(lines, differences(at, wanted.Value, value)...)
			} else {
				lines = append(lines, fmt.Sprintf("%s: want %s, but there is no such field", at, show(wanted.Value)))
			}
		}
	case want.Kind() == record.List && got.Kind() == record.List:
		wanted, found := want.Items(), got.Items()
		if len(wanted) != len(found) {
			lines = append(lines, fmt.Sprintf("%s: want %s, got %d", path, suggest.Count(len(wanted), "item"), len(found)))
		}
		for i := range max(len(wanted), len(found)) {
			switch at := fmt.Sprintf("%s[%d]", path, i); {
			case i >= len(found):
				lines = append(lines, at+": missing "+show(wanted[i]))
			case i >= len(wanted):
				lines = append(lines, at+": unexpected "+show(found[i]))
			default:
				lines = append(lines, differences(at, wanted[i], found[i])...)
			}
		}
	case same(want, got):
	case strings.Contains(want.Text(), "\n") && got.Kind() == record.Text && (hasSeveralLines(want) || hasSeveralLines(got)):
		return differences(path+" lines", linesOf(want), linesOf(got))
	default:
		lines = append(lines, fmt.Sprintf("%s: want %s, got %s", path, show(want), show(got)))
	}
	return lines
}

// same compares numbers by value, and text from a place that has no numbers,
// such as a key or a CSV cell, with the number as the test spells it.
func same(want, got record.Value) bool {
	if a, isNumber := want.Decimal(); isNumber && want.Kind() == record.Number && got.Kind() == record.Number {
		b, fits := got.Decimal()
		return fits && a.Equal(b)
	}
	switch {
	case want.Kind() == record.Text && got.Kind() == record.Text:
		return want.Text() == got.Text()
	case got.Kind() == record.Text:
		return got.Untyped() && (want.Kind() == record.Number || want.Kind() == record.Bool) && show(want) == got.Text()
	}
	return show(want) == show(got)
}

// hasSeveralLines is false for each item of linesOf, so comparing lines ends.
func hasSeveralLines(text record.Value) bool {
	return strings.Contains(strings.TrimSuffix(text.Text(), "\n"), "\n")
}

func linesOf(text record.Value) record.Value {
	var lines []record.Value
	for line := range strings.Lines(text.Text()) {
		lines = append(lines, record.NewText(line))
	}
	return record.NewList(lines)
}

func show(v record.Value) string {
	text, err := json.Append(nil, v)
	if err != nil && v.Kind() == record.Text {
		return fmt.Sprintf("%q", v.Text())
	} else if err != nil {
		return v.Kind().String()
	}
	return string(text)
}

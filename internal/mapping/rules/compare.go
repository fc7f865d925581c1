package rules

import (
	"cmp"
	"strings"

	"kafka-adapter/internal/format/record"
)

// equal never answers when the answer would hang on a guess at what text means.
func equal(a, b value) (bool, error) { return equalAt(a, b, 0) }

func equalAt(a, b value, depth int) (bool, error) {
	if depth > record.MaxNesting {
		return false, errTooDeep
	}
	if a.Kind() != b.Kind() {
		a, b = a.Content(), b.Content()
	}
	if a.Kind() != b.Kind() {
		if b.Kind() == record.Text {
			a, b = b, a
		}
		if a.Kind() == record.Text {
			return textEquals(a, b)
		}
		return false, nil
	}
	switch a.Kind() {
	case record.Nil:
		return true, nil
	case record.Bool:
		return a.Bool() == b.Bool(), nil
	case record.Text:
		return equalTexts(a, b)
	case record.List:
		return equalLists(a.Items(), b.Items(), depth+1)
	case record.Object, record.Table:
		return equalObjects(a, b, depth+1)
	default:
		order, err := compare(a, b)
		return order == 0, err
	}
}

// textEquals compares text with a value of another kind.
func textEquals(text, other value) (bool, error) {
	switch other.Kind() {
	case record.Number:
		_, plain := text.ParseNumber()
		if mayBeNumber := plain || text.Untyped() && looksNumeric(text.Text()); !mayBeNumber {
			return false, nil
		}
		order, err := compare(text, other)
		return order == 0, err
	case record.Bool:
		if word := text.Text(); !text.Untyped() && (strings.EqualFold(word, "true") || strings.EqualFold(word, "false")) {
			return false, hinted(`compare it with "true" or "false", in quotes`, "%w", cannot("compare", text, other))
		} else if !text.Untyped() {
			return false, nil
		}
		holds, err := toBool(text)
		return holds == other.Bool(), err
	case record.Time, record.Duration:
		return false, cannot("compare", text, other)
	default:
		return false, nil
	}
}

func hasFraction(text value) bool { return text.DecimalComma() || strings.Contains(text.Text(), ".") }

// equalTexts keeps 007 apart from 7, but does not decide between 1.5 and 1.50.
func equalTexts(a, b value) (bool, error) {
	x, y := a.Text(), b.Text()
	if x == y || !a.Untyped() || !b.Untyped() || !hasFraction(a) && !hasFraction(b) {
		return x == y, nil
	}
	first, _ := a.ParseNumber()
	second, _ := b.ParseNumber()
	if order, err := compareNumbers(first, second); err == nil && order == 0 {
		return false, hinted("compare number(a) with number(b), or string(a) with string(b)",
			"%s and %s are equal as numbers but not as text", record.Excerpt(x), record.Excerpt(y))
	}
	return false, nil
}

func equalLists(a, b []value, depth int) (bool, error) {
	if len(a) != len(b) {
		return false, nil
	}
	for i := range a {
		if same, err := equalAt(a[i], b[i], depth); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}

func equalObjects(a, b value, depth int) (bool, error) {
	fields, others := a.Members(), record.Builder{Fields: b.Members()}
	if len(fields) != len(others.Fields) {
		return false, nil
	}
	for _, field := range fields {
		i, existed := others.Position(field.Name)
		if !existed {
			return false, nil
		}
		if same, err := equalAt(field.Value, others.Fields[i].Value, depth); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}

// compare orders two numbers, texts, dates or durations.
func compare(a, b value) (int, error) {
	if a.Kind() == record.Number && b.Kind() == record.Number {
		return compareNumbers(a, b)
	}
	a, b = a.Content(), b.Content()
	switch [2]record.Kind{a.Kind(), b.Kind()} {
	case [2]record.Kind{record.Time, record.Time}:
		return a.Time().Compare(b.Time()), nil
	case [2]record.Kind{record.Duration, record.Duration}:
		return cmp.Compare(a.Duration(), b.Duration()), nil
	case [2]record.Kind{record.Text, record.Text}:
		if !a.Untyped() && !b.Untyped() || !numeric(a.Text()) && !numeric(b.Text()) {
			return strings.Compare(a.Text(), b.Text()), nil
		}
	case [2]record.Kind{record.Text, record.Number}, [2]record.Kind{record.Number, record.Text}:
		if !a.Untyped() && !b.Untyped() {
			return 0, cannot("compare", a, b)
		}
	default:
		return 0, cannot("compare", a, b)
	}
	x, y, err := toNumbers(a, b)
	if err != nil && a.Kind() == b.Kind() {
		return 0, hinted(`say how to order both: number(x, ","), date(x, layout) or string(x)`, "%w", cannot("compare", a, b))
	}
	if err != nil {
		return 0, err
	}
	return compareNumbers(x, y)
}

func numeric(text string) bool {
	_, plain := record.ParseNumber(text)
	return plain || looksNumeric(text)
}

func toNumbers(a, b value) (x, y value, err error) {
	if x, err = toNumber(a); err == nil {
		y, err = toNumber(b)
	}
	return x, y, err
}

// within is the operator in.
func (s *State) within(needle, haystack value) (bool, error) {
	switch {
	case haystack.IsNil():
		return false, nil
	case haystack.Kind() == record.Object, haystack.Kind() == record.Table:
		if key, ok := needle.Key(); ok {
			if _, matches := s.find(haystack, key); matches > 0 {
				return true, nil
			}
		}
		if !haystack.IsLone() {
			return false, nil
		}
	case haystack.Kind() == record.Text && !haystack.IsLone():
		return false, hinted("to search text, write: text contains part", "%w", mismatch("a list or an object", haystack))
	}
	items, err := toList(haystack)
	for _, item := range items {
		if same, err := equal(needle, item); same || err != nil {
			return same, err
		}
	}
	return false, err
}

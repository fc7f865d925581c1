package rules

import (
	"fmt"
	"math"
	"strings"

	"kafka-adapter/internal/format/record"
)

// toNumber takes a number, or text that can only mean one number.
func toNumber(v value) (value, error) {
	if v.Kind() == record.Number {
		return v, nil
	}
	v = v.Content()
	if v.Kind() != record.Text {
		return v, mismatch("a number", v)
	}
	number, ok := v.ParseNumber()
	switch {
	case ok && v.Doubtful() && strings.Contains(v.Text(), "."):
		return v, hinted(nameTheMark, "the point in %s may be a decimal mark or group thousands", record.Excerpt(v.Text()))
	case ok:
		return number, nil
	case strings.TrimSpace(v.Text()) == "":
		return v, hinted(`test for it first, as in (x == "" ? 0 : x)`, "expected a number, found empty text")
	case looksNumeric(v.Text()):
		return v, hinted(nameTheMark+", after removing any unit with replace", "%s is not a plain number", record.Excerpt(v.Text()))
	}
	return v, mismatch("a number", v)
}

const nameTheMark = `name the decimal mark with number(x, ",") or number(x, ".")`

// looksNumeric reports whether text is some way of writing a number or a date,
// and so must not be ordered as words are. ISO dates can be.
func looksNumeric(text string) bool {
	const digits, decoration = "0123456789", ",./'’ \u00a0\u202f$€£¥%()+"
	inner := strings.Trim(text, decoration+"-−")
	return strings.ContainsAny(text, digits) && strings.Trim(inner, digits+decoration) == ""
}

func toInt(v value) (int, error) {
	number, err := toNumber(v)
	if err != nil {
		return 0, err
	}
	whole, scale, ok := number.Scaled()
	if !ok || scale != 0 {
		d, fits := number.Decimal()
		ok = fits && d.IsInteger() && d.BigInt().IsInt64()
		if ok {
			whole = d.IntPart()
		}
	}
	// Half the range leaves room for the sum or difference of two.
	if !ok || whole > math.MaxInt/2 || whole < -math.MaxInt/2 {
		return 0, mismatch("a whole number of at most 18 digits", v)
	}
	return int(whole), nil
}

func toText(v value) (string, error) {
	v = v.Content()
	switch v.Kind() {
	case record.Text:
		return v.Text(), nil
	case record.Nil:
		return "", mismatch("text", v)
	default:
		return "", hinted("convert it with string(x)", "%w", mismatch("text", v))
	}
}

func toBool(v value) (bool, error) {
	v = v.Content()
	if v.Kind() == record.Bool {
		return v.Bool(), nil
	}
	word := strings.TrimSpace(v.Text())
	if v.Untyped() {
		// 1 and 0 are XML Schema's other spellings, and those of most databases' exports.
		if yes := word == "1" || strings.EqualFold(word, "true"); yes || word == "0" || strings.EqualFold(word, "false") {
			return yes, nil
		}
		return false, hinted(`only true, false, 1 and 0 convert; compare other text in quotes, as in x == "Y"`, "%w", mismatch("true or false", v))
	}
	return false, hinted("write a comparison, such as x != nil", "%w", mismatch("true or false", v))
}

// toList takes a list, or an XML element that happens not to be repeated.
func toList(v value) ([]value, error) {
	switch {
	case v.Kind() == record.List:
		return v.Items(), nil
	case v.IsLone():
		return []value{v.AsItem()}, nil
	case v.Kind() == record.Table:
		return nil, hinted("values(table) is the list of its entries", "%w", mismatch("a list", v))
	}
	return nil, hinted("list(x) makes a list of one value or none", "%w", mismatch("a list", v))
}

func toKey(v value) (string, error) {
	key, ok := v.Key()
	if !ok {
		return "", mismatch("text or a number as a key", v)
	}
	return key, nil
}

// keySize is the memory that toKey took to spell key as name.
func keySize(key value, name string) int {
	if key.Kind() == record.Number {
		return len(name)
	}
	return 0
}

// plainText spells any single value but nil.
func plainText(v value) (string, error) {
	v = v.Content()
	if v.Kind() == record.Text {
		return v.Text(), nil
	}
	text, err := record.AppendText(nil, v)
	if err != nil || v.IsNil() {
		return "", mismatch("text or a number", v)
	}
	return string(text), nil
}

func cannot(verb string, a, b value) error {
	err := fmt.Errorf("cannot %s %s and %s", verb, describe(a), describe(b))
	switch has := func(kind record.Kind) bool { return a.Kind() == kind || b.Kind() == kind }; {
	case has(record.Nil):
		return hinted("check the field's name, or give it a default with ??", "%w", err)
	case has(record.Text) && has(record.Time):
		return hinted("convert the text with date(x)", "%w", err)
	case has(record.Text):
		return hinted("convert one with number(x) or string(x)", "%w", err)
	}
	return err
}

package sqldb

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

func appendNumber(dst []byte, c *Column, t Type, v record.Value) ([]byte, error) {
	v, err := asNumber(v, t)
	if err != nil {
		return nil, err
	}
	start := len(dst)
	dst = record.AppendNumber(dst, v)
	if t == Integer && c.Digits == 0 && jsonscan.DigitsEnd(jsonscan.View(dst), start) == len(dst) {
		return dst, nil
	}
	if bytes.IndexByte(dst[start:], 'e') >= 0 || bytes.IndexByte(dst[start:], 'E') >= 0 {
		d, ok := v.Decimal()
		if !ok {
			return nil, fmt.Errorf("%s has more than %d digits", shown(v), record.MaxDigits)
		}
		dst = append(dst[:start], d.String()...)
	}
	if t == Float {
		if err := checkFloat(dst[start:], c.Bits); err != nil {
			return nil, err
		}
	}
	whole, fraction, _ := bytes.Cut(dst[start:], []byte("."))
	scale := c.Scale
	if t == Integer {
		scale = 0
	}
	places := len(bytes.TrimRight(fraction, "0"))
	if places == 0 && scale < 0 {
		places = len(bytes.TrimRight(whole, "0")) - len(whole)
	}
	size := len(bytes.TrimLeft(whole, "-0"))
	switch {
	case places > scale && (size > 0 || places > 0):
		return nil, fault.Hint(fmt.Errorf("%s would be rounded", shown(v)), "round it in the rule, as in round(x, %d)", scale)
	case c.Digits > 0 && size > max(c.Digits-scale, 0):
		return nil, fmt.Errorf("%s is too large", shown(v))
	case len(fraction) > max(scale, 0):
		dst = dst[:len(dst)-len(fraction)+max(scale, 0)]
		return bytes.TrimSuffix(dst, []byte(".")), nil
	}
	return dst, nil
}

func asNumber(v record.Value, t Type) (record.Value, error) {
	switch {
	case v.Kind() == record.Number:
		return v, nil
	case v.Kind() == record.Bool && t == Integer: // MySQL's BOOLEAN is one
		if v.Bool() {
			return record.NewInt(1), nil
		}
		return record.NewInt(0), nil
	case v.Doubtful():
		err := fmt.Errorf("the point in %s may group thousands", shown(v))
		return v, fault.Hint(err, "turn it into a number in the rule")
	}
	number, ok := record.ParseNumber(v.Text())
	if !ok {
		return v, fmt.Errorf("%s is not a number", shown(v))
	}
	return number, nil
}

// SignificantDigits counts a number's digits, without the zeros at either end.
func SignificantDigits(number []byte) int {
	digits := bytes.Trim(number, "-0.")
	return len(digits) - bytes.Count(digits, []byte("."))
}

// checkFloat refuses a number with digits that a floating-point number of that size would lose.
func checkFloat(number []byte, bits int) error {
	digits := SignificantDigits(number)
	if bits == 64 && digits <= 15 && len(number) < 300 {
		return nil
	}
	f, err := strconv.ParseFloat(string(number), bits)
	if err != nil {
		return fmt.Errorf("%s is too large", record.Excerpt(string(number)))
	}
	given, err := decimal.NewFromString(string(number))
	if err != nil {
		return err
	}
	for _, precision := range []int{-1, digits - 1} {
		kept, err := decimal.NewFromString(strconv.FormatFloat(f, 'e', min(precision, 16), bits))
		if err == nil && kept.Equal(given) {
			return nil
		}
	}
	err = fmt.Errorf("%s would be rounded to %s", record.Excerpt(string(number)), strconv.FormatFloat(f, 'g', -1, bits))
	return fault.Hint(err, "round it in the rule, or use a column that keeps all digits")
}

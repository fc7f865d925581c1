package record

import (
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/format/jsonscan"
)

// A number has one of two forms. With a pointer it is text in JSON's syntax:
// as it was read, or a result too large for the other form. Without, it is a
// coefficient and a scale, the count of its digits that follow the point.
const (
	// MaxScale is the largest scale that NewScaled takes.
	MaxScale = 18
	// MaxDigits bounds the digits and the exponent of a number in a
	// calculation, so that 1e999999999 in a message cannot use up the memory.
	MaxDigits = 1000
)

// NewInt returns a whole number.
func NewInt(n int64) Value { return Value{kind: Number, n: n} }

// NewScaled returns coefficient / 10^scale, for a scale from 0 to MaxScale.
func NewScaled(coefficient int64, scale int32) Value {
	return Value{kind: Number, n: coefficient, aux: scale}
}

// NewDecimal returns d with all of its decimal places.
func NewDecimal(d decimal.Decimal) Value {
	return NewSpelled(d.StringFixed(max(-d.Exponent(), 0)))
}

// NewSpelled returns the number that digits spell in JSON's syntax.
func NewSpelled(digits string) Value {
	v := NewText(digits)
	v.kind = Number
	return v
}

// ParseNumber reads a decimal number with a point and no grouping. Beyond
// JSON's syntax it allows spaces around it, a plus sign, leading zeros and a
// point with digits on one side only.
func ParseNumber(s string) (Value, bool) {
	s = strings.TrimSpace(s)
	if isJSONNumber(s) {
		return NewSpelled(s), true
	}
	sign := ""
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		sign, s = "-", rest
	} else {
		s = strings.TrimPrefix(s, "+")
	}
	point := jsonscan.DigitsEnd(s, 0)
	whole, fraction, exponent := s[:point], "", s[point:]
	if strings.HasPrefix(exponent, ".") {
		end := jsonscan.DigitsEnd(s, point+1)
		fraction, exponent = strings.TrimSuffix(s[point:end], "."), s[end:]
	}
	if whole == "" && fraction == "" || exponent != "" && exponent[0]|0x20 != 'e' {
		return Value{}, false
	}
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		whole = "0"
	}
	if s = sign + whole + fraction + exponent; !isJSONNumber(s) {
		return Value{}, false
	}
	return NewSpelled(s), true
}

func isJSONNumber(s string) bool {
	end, whole := jsonscan.NumberEnd(s, 0)
	return whole && end == len(s)
}

// Scaled returns a number as coefficient / 10^scale. It fails for other kinds
// and for numbers that need Decimal.
func (v Value) Scaled() (coefficient int64, scale int32, ok bool) {
	if v.kind != Number {
		return 0, 0, false
	}
	if v.ptr == nil {
		return v.n, v.aux, true
	}
	s, negative := strings.CutPrefix(v.chars(), "-")
	if len(s) > MaxScale {
		return 0, 0, false
	}
	for i := range len(s) {
		switch c := s[i]; {
		case c-'0' <= 9:
			coefficient = coefficient*10 + int64(c-'0')
		case c == '.':
			scale = int32(len(s) - i - 1)
		default:
			return 0, 0, false
		}
	}
	if negative {
		coefficient = -coefficient
	}
	return coefficient, scale, true
}

// Decimal returns a number of any size up to MaxDigits.
func (v Value) Decimal() (decimal.Decimal, bool) {
	if coefficient, scale, ok := v.Scaled(); ok {
		return decimal.New(coefficient, -scale), true
	}
	if v.kind != Number || v.n > MaxDigits {
		return decimal.Decimal{}, false
	}
	d, err := decimal.NewFromString(v.chars())
	return d, err == nil && d.Exponent() >= -MaxDigits && d.Exponent() <= MaxDigits
}

// canonical spells equal numbers alike.
func (v Value) canonical() string {
	if coefficient, scale, ok := v.Scaled(); ok {
		if v.ptr != nil && scale == 0 && coefficient != 0 {
			return v.chars()
		}
		for scale > 0 && coefficient%10 == 0 {
			coefficient, scale = coefficient/10, scale-1
		}
		return string(AppendNumber(nil, NewScaled(coefficient, scale)))
	}
	if d, ok := v.Decimal(); ok {
		return d.String()
	}
	return v.chars()
}

// AppendNumber appends a number with all its digits.
func AppendNumber(dst []byte, v Value) []byte {
	if v.ptr != nil {
		return append(dst, v.chars()...)
	}
	if v.aux == 0 {
		return strconv.AppendInt(dst, v.n, 10)
	}
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], v.n, 10)
	if v.n < 0 {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - int(v.aux)
	if whole <= 0 {
		return append(append(dst, "0.000000000000000000"[:2-whole]...), digits...)
	}
	return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
}

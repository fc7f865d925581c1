package record

import (
	"math/bits"
	"slices"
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

var powersOfTen = [MaxScale + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// PowerOfTen takes an exponent from 0 to MaxScale.
func PowerOfTen(exponent int) int64 { return powersOfTen[exponent] }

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
	magnitude := uint64(v.n)
	if v.n < 0 {
		dst = append(dst, '-')
		magnitude = -magnitude
	}
	scale := int(v.aux)
	size := max(countDigits(magnitude), scale+1) + min(scale, len("."))
	dst = slices.Grow(dst, size)
	spelled := dst[len(dst) : len(dst)+size]
	if scale > 0 {
		point := size - scale - 1
		magnitude = putDigits(spelled[point+1:], magnitude)
		spelled[point] = '.'
		spelled = spelled[:point]
	}
	putDigits(spelled, magnitude)
	return dst[:len(dst)+size]
}

// countDigits returns 0 for 0.
func countDigits(n uint64) int {
	count := bits.Len64(n) * 1233 >> 12 // 1233/4096 is log10(2), and the count is at most one too few
	if count < len(powersOfTen) && n >= uint64(powersOfTen[count]) {
		count++
	}
	return count
}

// putDigits fills room with the last digits of n, and returns what is left of n.
func putDigits(room []byte, n uint64) uint64 {
	for i := len(room) - 1; i >= 0; i-- {
		rest := n / 10
		room[i] = byte('0' + n - rest*10)
		n = rest
	}
	return n
}

package rules

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/format/record"
)

// Arithmetic takes two numbers. It works on int64 coefficients while they fit,
// and on shopspring/decimal otherwise; both give the same digits.

const divisionPlaces = 16

var (
	errDigits = fmt.Errorf("a number in a calculation is beyond the limit of %d digits", record.MaxDigits)
	errZero   = errors.New("division by zero")
)

func product(x, y int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(x), magnitude(y))
	return x * y, high == 0 && low <= math.MaxInt64
}

func magnitude(x int64) uint64 {
	if x < 0 {
		return -uint64(x)
	}
	return uint64(x)
}

// aligned returns the coefficients of a and b at a common scale.
func aligned(a, b value) (x, y int64, scale int32, ok bool) {
	x, xScale, xOK := a.Scaled()
	y, yScale, yOK := b.Scaled()
	switch {
	case !xOK || !yOK:
		return 0, 0, 0, false
	case xScale == yScale:
		return x, y, xScale, true
	case xScale < yScale:
		x, ok = product(x, record.PowerOfTen(int(yScale-xScale)))
		return x, y, yScale, ok
	}
	y, ok = product(y, record.PowerOfTen(int(xScale-yScale)))
	return x, y, xScale, ok
}

func decimals(a, b value) (x, y decimal.Decimal, err error) {
	x, xOK := a.Decimal()
	y, yOK := b.Decimal()
	if !xOK || !yOK {
		return x, y, errDigits
	}
	return x, y, nil
}

func withDecimals(a, b value, operation func(x, y decimal.Decimal) decimal.Decimal) (value, error) {
	x, y, err := decimals(a, b)
	if err != nil {
		return value{}, err
	}
	return record.NewDecimal(operation(x, y)), nil
}

func add(a, b value) (value, error) {
	if x, y, scale, ok := aligned(a, b); ok && (x+y > x) == (y > 0) {
		return record.NewScaled(x+y, scale), nil
	}
	return withDecimals(a, b, decimal.Decimal.Add)
}

func subtract(a, b value) (value, error) {
	if x, y, scale, ok := aligned(a, b); ok && (x-y < x) == (y > 0) {
		return record.NewScaled(x-y, scale), nil
	}
	return withDecimals(a, b, decimal.Decimal.Sub)
}

func multiply(a, b value) (value, error) {
	x, xScale, xOK := a.Scaled()
	y, yScale, yOK := b.Scaled()
	if z, fits := product(x, y); fits && xOK && yOK && xScale+yScale <= record.MaxScale {
		return record.NewScaled(z, xScale+yScale), nil
	}
	return withDecimals(a, b, decimal.Decimal.Mul)
}

// divide rounds half away from zero, and drops trailing zeros.
func divide(a, b value) (value, error) {
	if x, y, _, ok := aligned(a, b); ok && y != 0 {
		for scale := range int32(divisionPlaces + 1) {
			scaled, fits := product(x, record.PowerOfTen(int(scale)))
			if !fits {
				break
			}
			if scaled%y == 0 {
				return record.NewScaled(scaled/y, scale), nil
			}
		}
	}
	x, y, err := decimals(a, b)
	if err != nil {
		return value{}, err
	}
	if y.IsZero() {
		return value{}, errZero
	}
	quotient, _ := record.ParseNumber(x.DivRound(y, divisionPlaces).String())
	return quotient, nil
}

func remainder(a, b value) (value, error) {
	if x, y, scale, ok := aligned(a, b); ok && y != 0 {
		return record.NewScaled(x%y, scale), nil
	}
	if y, ok := b.Decimal(); ok && y.IsZero() {
		return value{}, errZero
	}
	return withDecimals(a, b, decimal.Decimal.Mod)
}

func power(base, exponent value) (value, error) {
	n, err := toInt(exponent)
	if err != nil {
		return value{}, err
	}
	result := record.NewInt(1)
	for rest := max(n, -n); rest > 0 && err == nil; rest /= 2 {
		if rest%2 == 1 {
			result, err = multiply(result, base)
		}
		if rest > 1 && err == nil {
			base, err = multiply(base, base)
		}
	}
	if err != nil || n >= 0 {
		return result, err
	}
	return divide(record.NewInt(1), result)
}

func compareNumbers(a, b value) (int, error) {
	if x, y, _, ok := aligned(a, b); ok {
		return cmp.Compare(x, y), nil
	}
	x, y, err := decimals(a, b)
	if err != nil {
		return 0, err
	}
	return x.Cmp(y), nil
}

// round gives v exactly that many places, rounding half away from zero.
func round(v value, places int) (value, error) {
	x, scale, ok := v.Scaled()
	if ok && places >= 0 && places <= int(scale) {
		unit := record.PowerOfTen(int(scale) - places)
		rounded := x / unit
		if 2*magnitude(x%unit) >= uint64(unit) {
			rounded += int64(cmp.Compare(x, 0))
		}
		return record.NewScaled(rounded, int32(places)), nil
	}
	d, ok := v.Decimal()
	if !ok || max(places, -places) > record.MaxDigits {
		return value{}, errDigits
	}
	return record.NewDecimal(d.Round(int32(places))), nil
}

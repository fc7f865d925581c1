package datum

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// numeric returns text as the number that it spells, if it is untyped or quoted allows it.
func numeric(v record.Value, quoted bool) record.Value {
	if v = v.Content(); v.Kind() == record.Text && (quoted || v.Untyped()) && !v.Doubtful() {
		if number, ok := v.ParseNumber(); ok {
			return number
		}
	}
	return v
}

// Int returns a signed whole number of 32 or 64 bits. Quoted allows it to be text.
func Int(v record.Value, bits int, quoted bool) (int64, error) {
	number := numeric(v, quoted)
	n, scale, ok := number.Scaled()
	if !ok || scale != 0 {
		whole := wholeNumber(number)
		if ok = whole != nil && whole.IsInt64(); ok {
			n = whole.Int64()
		}
	}
	if !ok || bits == 32 && int64(int32(n)) != n {
		return 0, Mismatch(v, fmt.Sprintf("a whole number of %d bits", bits))
	}
	return n, nil
}

// Uint returns an unsigned whole number of 32 or 64 bits, which may be text.
func Uint(v record.Value, bits int) (uint64, error) {
	number := numeric(v, true)
	if n, scale, ok := number.Scaled(); ok && scale == 0 && n >= 0 && n <= math.MaxUint32 {
		return uint64(n), nil
	}
	if whole := wholeNumber(number); whole != nil && whole.Sign() >= 0 && whole.BitLen() <= bits {
		return whole.Uint64(), nil
	}
	return 0, Mismatch(v, fmt.Sprintf("a whole number of %d bits that is not negative", bits))
}

func wholeNumber(v record.Value) *big.Int {
	if d, ok := v.Decimal(); ok && d.IsInteger() {
		return d.BigInt()
	}
	return nil
}

// NewUint returns an unsigned number.
func NewUint(n uint64) record.Value {
	if n <= math.MaxInt64 {
		return record.NewInt(int64(n))
	}
	return record.NewSpelled(strconv.FormatUint(n, 10))
}

// Float returns the nearest float of 32 or 64 bits. Quoted allows a finite one to be text.
func Float(v record.Value, bits int, quoted bool) (float64, error) {
	switch v.Text() {
	case "NaN":
		const standardNaN = 0x7ff8 << 48 // Java's; Go's has another bit set
		return math.Float64frombits(standardNaN), nil
	case "Infinity":
		return math.Inf(1), nil
	case "-Infinity":
		return math.Inf(-1), nil
	}
	if number := numeric(v, quoted); number.Kind() == record.Number {
		var room [32]byte
		if f, err := strconv.ParseFloat(string(record.AppendNumber(room[:0], number)), bits); err == nil {
			return f, nil
		}
	}
	return 0, Mismatch(v, fmt.Sprintf("a number that fits a float of %d bits", bits))
}

// NewFloat returns the shortest digits that read back as f.
func NewFloat(a *record.Arena, f float64, bits int) record.Value {
	notation := byte('f')
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return record.NewText("NaN")
	case math.IsInf(f, 1):
		return record.NewText("Infinity")
	case math.IsInf(f, -1):
		return record.NewText("-Infinity")
	case size != 0 && (size < 1e-6 || size >= 1e21):
		notation = 'e'
	}
	return record.NewSpelled(jsonscan.View(strconv.AppendFloat(a.Room(26), f, notation, -1, bits)))
}

// NewDecimal returns unscaled, which is in two's complement with its high byte first, divided by 10^scale.
func NewDecimal(unscaled []byte, scale int32) (record.Value, error) {
	if len(unscaled) <= 8 && scale >= 0 && scale <= record.MaxScale {
		var n int64
		for _, b := range unscaled {
			n = n<<8 | int64(b)
		}
		spare := 64 - 8*len(unscaled)
		return record.NewScaled(n<<spare>>spare, scale), nil
	}
	if len(unscaled) > record.MaxDigits/2 || scale > record.MaxDigits || scale < -record.MaxDigits {
		return record.Value{}, fmt.Errorf("a decimal has more than %d digits", record.MaxDigits)
	}
	n := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	return record.NewDecimal(decimal.NewFromBigInt(n, -scale)), nil
}

// Decimal returns the number that v is or spells.
func Decimal(v record.Value) (decimal.Decimal, bool) { return numeric(v, true).Decimal() }

// Places returns how many digits follow a decimal's point.
func Places(v record.Value) int32 {
	d, _ := Decimal(v)
	return max(-d.Exponent(), 0)
}

// AppendUnscaled appends v times 10^scale in the shortest two's complement. It
// refuses digits that do not fit. A precision of 0 is no limit.
func AppendUnscaled(dst []byte, v record.Value, precision int, scale int32) ([]byte, error) {
	number := numeric(v, true)
	if n, have, ok := number.Scaled(); ok && have <= scale && scale-have <= 4 && n < 1e14 && n > -1e14 {
		n *= int64(math.Pow10(int(scale - have)))
		if precision == 0 || precision > 18 || max(n, -n) < int64(math.Pow10(precision)) {
			var room [8]byte
			binary.BigEndian.PutUint64(room[:], uint64(n))
			return append(dst, shortest(room[:])...), nil
		}
	}
	d, ok := number.Decimal()
	if !ok {
		return nil, Mismatch(v, "a decimal number")
	}
	d = d.Shift(scale)
	switch {
	case d.IsInteger():
	case scale < 0:
		return nil, Mismatch(v, fmt.Sprintf("a multiple of 1e%d", -scale))
	default:
		return nil, Mismatch(v, fmt.Sprintf("at most %d decimal places", scale))
	}
	n := d.BigInt()
	if precision > 0 && len(new(big.Int).Abs(n).String()) > precision {
		return nil, Mismatch(v, fmt.Sprintf("at most %d digits, %d of them after the point", precision, scale))
	}
	room := make([]byte, n.BitLen()/8+1)
	if n.Sign() < 0 {
		n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(room))))
	}
	return append(dst, shortest(n.FillBytes(room))...), nil
}

// shortest drops leading bytes that only repeat the sign.
func shortest(b []byte) []byte {
	for len(b) > 1 && (b[0] == 0 && b[1] < 0x80 || b[0] == 0xff && b[1] >= 0x80) {
		b = b[1:]
	}
	return b
}

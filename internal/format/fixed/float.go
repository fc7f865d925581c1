package fixed

import (
	"math"
	"math/big"
	"strconv"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// An IBM float is a sign, 7 bits for a power of 16, and a fraction.
const (
	exponentBias = 64
	// exactBits is a precision that decimals pass through without harm.
	exactBits = 256
	// longestFloat is enough digits to tell any two floats apart.
	longestFloat = 19
)

// readFloat gives the shortest decimal that stands for the field.
func (c *codec) readFloat(field []byte) (_ record.Value, ok bool) {
	if field[0] != 0 && c.charset.isBlank(field) {
		return record.Value{}, false
	}
	var bits uint64
	for _, b := range field {
		bits = bits<<8 | uint64(b)
	}
	if !c.ieee {
		return record.NewSpelled(spellIBM(bits, len(field))), true
	}
	f := math.Float64frombits(bits)
	if len(field) == 4 {
		f = float64(math.Float32frombits(uint32(bits)))
	}
	if f == 0 {
		return record.NewInt(0), true
	}
	return record.NewSpelled(strconv.FormatFloat(f, 'f', -1, 8*len(field))), !math.IsNaN(f) && !math.IsInf(f, 0)
}

func spellIBM(bits uint64, size int) string {
	width := 8 * (size - 1)
	fraction := bits & (1<<width - 1)
	if fraction == 0 {
		return "0"
	}
	exact := new(big.Float).SetPrec(exactBits).SetUint64(fraction)
	exact.SetMantExp(exact, 4*(int(bits>>width&0x7f)-exponentBias)-width)
	if bits>>width >= 0x80 {
		exact.Neg(exact)
	}
	normal, _ := ibmBits(exact, size)
	var short *big.Float
	for digits := range longestFloat {
		short = parseFloat(exact.Text('e', digits))
		if back, ok := ibmBits(short, size); ok && back == normal {
			break
		}
	}
	return short.Text('f', -1)
}

// parseFloat takes a valid number.
func parseFloat(spelled string) *big.Float {
	f, _ := new(big.Float).SetPrec(exactBits).SetString(spelled)
	return f
}

// ibmBits returns the nearest float, and whether f is in range.
func ibmBits(f *big.Float, size int) (_ uint64, ok bool) {
	if f.Sign() == 0 {
		return 0, true
	}
	width := 8 * (size - 1)
	exponent := (f.MantExp(nil) + 3) >> 2
	scaled := new(big.Float).Abs(f)
	scaled.SetMantExp(scaled, width-4*exponent)
	fraction, _ := scaled.Add(scaled, big.NewFloat(0.5)).Uint64()
	if fraction>>width != 0 {
		fraction >>= 4
		exponent++
	}
	exponent += exponentBias
	ok = exponent >= 0 && exponent < 0x80
	if f.Sign() < 0 {
		exponent |= 0x80
	}
	return uint64(exponent)<<width | fraction, ok
}

// writeFloat takes a number that reads back as itself.
func (c *codec) writeFloat(n *node, field []byte, v record.Value) error {
	wanted, ok := v.Decimal()
	if !ok {
		return unfit("%s is %s, and %s is out of its range", n.Label(), n.Type, excerpt(v))
	}
	var bits uint64
	f, _ := strconv.ParseFloat(wanted.String(), 8*len(field)) // one out of range does not read back
	switch {
	case !c.ieee:
		bits, _ = ibmBits(parseFloat(wanted.String()), len(field))
	case len(field) == 4:
		bits = uint64(math.Float32bits(float32(f)))
	default:
		bits = math.Float64bits(f)
	}
	for i := range field {
		field[len(field)-1-i] = byte(bits >> (8 * i))
	}
	back, valid := c.readFloat(field)
	if got, _ := back.Decimal(); !valid || !got.Equal(wanted) {
		return fault.Hint(unfit("%s is %s, which cannot hold %s exactly", n.Label(), n.Type, excerpt(v)), "round it in the rule: COMP-1 holds 6 digits, and COMP-2 15")
	}
	return nil
}

package fixed

import (
	"bytes"
	"math/big"
	"strconv"
)

// readBinary reads two's complement, high byte first.
func readBinary(digits []byte, n *node, field []byte) (_ []byte, negative bool) {
	magnitude, negative := binaryWord(n, field)
	if len(field) > 8 {
		wide := new(big.Int).SetBytes(field)
		if negative {
			wide.Sub(modulus(field), wide)
		}
		return wide.Append(digits, 10), negative
	}
	return strconv.AppendUint(digits, magnitude, 10), negative
}

// binaryWord is readBinary for a field of up to eight bytes.
func binaryWord(n *node, field []byte) (bits uint64, negative bool) {
	negative = n.Signed && field[0] >= 0x80
	if negative {
		bits = ^bits
	}
	for _, b := range field {
		bits = bits<<8 | uint64(b)
	}
	if negative {
		bits = -bits
	}
	return bits, negative
}

func modulus(field []byte) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*len(field))) }

// writeBinary reports whether the number fits.
func writeBinary(n *node, field, digits []byte, negative bool) bool {
	clear(field)
	for _, digit := range digits {
		carry := int(digit - '0')
		for i := len(field) - 1; i >= 0; i-- {
			carry += 10 * int(field[i])
			field[i] = byte(carry)
			carry >>= 8
		}
		if carry > 0 {
			return false
		}
	}
	if negative {
		negate(field)
	}
	return !n.Signed || (field[0] >= 0x80) == negative
}

// negate keeps the zeros at the end, negates the byte before them, and inverts the rest.
func negate(field []byte) {
	last := len(bytes.TrimRight(field, "\x00")) - 1
	field[last] = -field[last]
	for i := range last {
		field[i] = ^field[i]
	}
}

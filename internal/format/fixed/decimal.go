package fixed

import (
	"strings"

	"kafka-adapter/internal/format/copybook"
)

// The half-bytes that z/OS writes for a sign.
const (
	plusSign  = 0xc
	minusSign = 0xd
	noSign    = 0xf
)

// The characters of a digit that carries a sign. The first two are what EBCDIC's become in a transfer.
const (
	positiveDigits = "{ABCDEFGHI"
	negativeDigits = "}JKLMNOPQR"
	nativeNegative = "pqrstuvwxy" // of compilers that work in ASCII
)

func readSign(half byte) (negative, ok bool) { return half == 0xb || half == minusSign, half >= 0xa }

// readOverpunch reads a digit that carries a sign. In EBCDIC it goes by half-bytes, since the characters differ between code pages.
func (c *charset) readOverpunch(b byte) (digit byte, negative, ok bool) {
	if c.ebcdic {
		negative, ok = readSign(b >> 4)
		return '0' + b&0xf, negative, ok && b&0xf <= 9
	}
	at := strings.IndexByte("0123456789"+positiveDigits+negativeDigits+nativeNegative, b)
	return '0' + byte(at%10), at >= 20, at >= 0
}

// hasConvertedSign reports whether a field has the sign of an ASCII compiler, turned into EBCDIC as a letter.
// Its half-bytes would pass for another digit, and for a plus. No file with binary fields survives such a conversion.
func (c *codec) hasConvertedSign(n *node, field []byte) bool {
	if !c.charset.ebcdic || c.binary != nil || !n.Signed || n.SignSeparate || n.Kind != copybook.Zoned && !n.Mask.Overpunched {
		return false
	}
	return c.charset.ascii[field[signAt(n)]]-nativeNegative[0] <= 9
}

func (c *charset) overpunch(digit byte, negative bool) byte {
	switch {
	case c.ebcdic && negative:
		return minusSign<<4 | digit&0xf
	case c.ebcdic:
		return plusSign<<4 | digit&0xf
	case negative:
		return negativeDigits[digit-'0']
	}
	return positiveDigits[digit-'0']
}

// signAt returns the byte of a zoned number that has its sign, or -1.
func signAt(n *node) int {
	switch {
	case !n.Signed:
		return -1
	case n.SignLeading:
		return 0
	}
	return n.Size - 1
}

func (c *charset) readZoned(digits []byte, n *node, field []byte) (_ []byte, negative, ok bool) {
	sign := signAt(n)
	for i, b := range field {
		char := c.ascii[b]
		switch {
		case i != sign:
			ok = char-'0' <= 9
			digits = append(digits, char)
		case n.SignSeparate:
			negative, ok = char == '-', char == '-' || char == '+'
		default:
			char, negative, ok = c.readOverpunch(b)
			digits = append(digits, char)
		}
		if !ok {
			break
		}
	}
	return digits, negative, ok
}

func (c *charset) writeZoned(n *node, field, digits []byte, negative bool) {
	sign, position := signAt(n), 0
	for i := range field {
		if i == sign && n.SignSeparate {
			field[i] = c.native[signOf('+', negative)]
			continue
		}
		digit := digitAt(digits, n.Digits, position)
		position++
		field[i] = c.native[digit]
		if i == sign {
			field[i] = c.overpunch(digit, negative)
		}
	}
}

func readPacked(digits []byte, n *node, field []byte) (_ []byte, negative, ok bool) {
	for _, b := range field {
		digits = append(digits, '0'+b>>4, '0'+b&0xf)
	}
	digits = digits[:len(digits)-1]
	for _, digit := range digits {
		if digit > '9' {
			return nil, false, false
		}
	}
	negative, ok = readSign(field[len(field)-1] & 0xf)
	// An even number of digits leaves a half-byte over.
	return digits, negative, ok && (len(digits) == n.Digits || digits[0] == '0')
}

func writePacked(n *node, field, digits []byte, negative bool) {
	width := 2*len(field) - 1
	for i := range field {
		var low byte
		switch {
		case i < len(field)-1:
			low = digitAt(digits, width, 2*i+1) & 0xf
		case negative:
			low = minusSign
		case n.Signed:
			low = plusSign
		default:
			low = noSign
		}
		field[i] = digitAt(digits, width, 2*i)<<4 | low
	}
}

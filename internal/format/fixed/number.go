package fixed

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/copybook"
	"kafka-adapter/internal/format/record"
)

// maxDigits is room for the digits of any field.
const maxDigits = copybook.MaxDigits + 2

// number reads a field through its decimal digits, and reports whether it is valid.
func (d *decoder) number(n *node, field []byte) (_ record.Value, ok bool) {
	var digits []byte
	var negative bool
	if d.littleEndian && isNative(n.Item) {
		field = append(d.reversed[:0], field...)
		slices.Reverse(field)
	}
	switch n.Kind {
	case copybook.Zoned:
		digits, negative, ok = d.charset.readZoned(d.digits[:0], n, field)
	case copybook.Packed:
		digits, negative, ok = readPacked(d.digits[:0], n, field)
	case copybook.Edited:
		digits, negative, ok = d.charset.readEdited(d.digits[:0], n, field)
	case copybook.Float:
		return d.readFloat(field)
	default:
		digits, negative = readBinary(d.digits[:0], n, field)
		ok = n.Kind == copybook.Native || len(digits) <= n.Digits
	}
	if !ok || negative && !n.Signed {
		return record.Value{}, false
	}
	return newNumber(d.arena, digits, negative, n.Scale), true
}

// newNumber returns digits, divided by 10 to the power of scale.
func newNumber(a *record.Arena, digits []byte, negative bool, scale int) record.Value {
	for ; scale < 0; scale++ {
		digits = append(digits, '0')
	}
	for len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}
	if len(digits) <= record.MaxScale && scale <= record.MaxScale {
		var coefficient int64
		for _, digit := range digits {
			coefficient = coefficient*10 + int64(digit-'0')
		}
		if negative {
			coefficient = -coefficient
		}
		return record.NewScaled(coefficient, int32(scale))
	}
	spelled := string(digits)
	spelled = strings.Repeat("0", max(scale+1-len(spelled), 0)) + spelled
	if scale > 0 {
		point := len(spelled) - scale
		spelled = spelled[:point] + "." + spelled[point:]
	}
	if negative && len(digits) > 0 {
		return record.NewSpelled(a.Join("-", spelled))
	}
	return record.NewSpelled(spelled)
}

// number writes a field. It never cuts or rounds.
func (e *encoder) number(n *node, field []byte, v record.Value) error {
	err := e.bigEndianNumber(n, field, v)
	if e.littleEndian && isNative(n.Item) {
		slices.Reverse(field)
	}
	return err
}

func (e *encoder) bigEndianNumber(n *node, field []byte, v record.Value) error {
	isBinary := n.Kind == copybook.Binary || n.Kind == copybook.Native
	if v.IsNil() || v.Kind() == record.Text && strings.TrimSpace(v.Text()) == "" {
		if isBinary { // spaces would be a number
			clear(field)
		}
		return nil
	}
	if v.Doubtful() {
		return fault.Hint(unfit("%s: the point in %s may group thousands", n.Label(), excerpt(v)), "convert it to a number in the rule")
	}
	if parsed, ok := record.ParseNumber(v.Text()); ok {
		v = parsed
	}
	if v.Kind() != record.Number {
		return unfit("%s is %s, and %s is not a number", n.Label(), n.Type, excerpt(v))
	}
	if n.Kind == copybook.Float {
		return e.writeFloat(n, field, v)
	}
	digits, negative, exact := digitsOf(e.scratch[:0], v, n.Scale)
	e.scratch = digits
	switch {
	case !exact:
		return fault.Hint(unfit("%s is %s, and %s would have to be rounded", n.Label(), n.Type, excerpt(v)), "round it in the rule")
	case negative && !n.Signed:
		return unfit("%s is %s, which has no sign, and %s is negative", n.Label(), n.Type, excerpt(v))
	case len(digits) > n.Digits && n.Kind != copybook.Native, isBinary && !writeBinary(n, field, digits, negative):
		return unfit("%s is %s, and %s is too large for it", n.Label(), n.Type, excerpt(v))
	case len(digits) == 0 && n.BlankWhenZero && (n.Kind == copybook.Zoned || n.Kind == copybook.Edited):
		fill(field, e.charset.space)
	case n.Kind == copybook.Zoned:
		e.charset.writeZoned(n, field, digits, negative)
	case n.Kind == copybook.Packed:
		writePacked(n, field, digits, negative)
	case n.Kind == copybook.Edited:
		e.charset.writeEdited(n, field, digits, negative)
	}
	return nil
}

// digitsOf returns v times 10 to the power of scale, without leading zeros, and whether that is whole.
func digitsOf(dst []byte, v record.Value, scale int) (digits []byte, negative, exact bool) {
	digits, negative = bytes.CutPrefix(record.AppendNumber(dst, v), []byte("-"))
	if at := bytes.IndexAny(digits, "eE"); at >= 0 {
		exponent, _ := strconv.ParseInt(string(digits[at+1:]), 10, 30) // one out of range gives the nearest
		digits = digits[:at]
		scale += int(exponent)
	}
	if point := bytes.IndexByte(digits, '.'); point >= 0 {
		scale -= len(digits) - point - 1
		digits = append(digits[:point], digits[point+1:]...)
	}
	dst = append(dst, bytes.TrimLeft(digits, "0")...)
	digits = dst
	if len(digits) == 0 {
		return digits, false, true
	}
	for ; scale < 0 && digits[len(digits)-1] == '0'; scale++ {
		digits = digits[:len(digits)-1]
	}
	for range min(scale, maxDigits) { // with that many it fits no field
		digits = append(digits, '0')
	}
	return digits, negative, scale >= 0
}

// digitAt returns the digit at a position, as if zeros made digits as long as width.
func digitAt(digits []byte, width, position int) byte {
	position -= width - len(digits)
	if position >= 0 {
		return digits[position]
	}
	return '0'
}

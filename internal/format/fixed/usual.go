package fixed

import (
	"kafka-adapter/internal/format/copybook"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// isUsual reports whether n is a named field that stands by itself, and is text or a number that fits a word.
func (n *node) isUsual() bool {
	if n.name == "" || n.Max > 0 || n.slot > 0 {
		return false
	}
	switch n.Kind {
	case copybook.Text:
		return !n.Justified
	case copybook.Zoned, copybook.Packed, copybook.Binary:
		return n.Digits <= record.MaxScale && n.Scale >= 0 && n.Scale <= record.MaxScale && !n.SignLeading && !n.SignSeparate
	default:
		return false
	}
}

// usualField reads such a field in one pass. It leaves one that is cut short, blank, wrong or beyond ASCII to decoder.field.
func (d *decoder) usualField(n *node) (_ record.Value, ok bool) {
	offset := n.Offset + d.shift
	if offset+n.Size > len(d.data) {
		return record.Value{}, false
	}
	field := d.data[offset : offset+n.Size]
	var magnitude uint64
	var negative bool
	switch n.Kind {
	case copybook.Text:
		field = d.charset.trim(field)
		converted := d.arena.Room(len(field))[:len(field)]
		ok = d.charset.toASCII(converted, field)
		return record.NewUntyped(jsonscan.View(converted)), ok
	case copybook.Packed:
		magnitude, negative, ok = packedWord(field)
	case copybook.Binary:
		magnitude, negative = binaryWord(n, field)
		ok = len(field) <= 8
	default:
		magnitude, negative, ok = d.charset.zonedWord(n, field)
		ok = ok && !d.hasConvertedSign(n, field)
	}
	if !ok || magnitude >= uint64(record.PowerOfTen(n.Digits)) || negative && !n.Signed {
		return record.Value{}, false
	}
	if negative {
		return record.NewScaled(-int64(magnitude), int32(n.Scale)), true
	}
	return record.NewScaled(int64(magnitude), int32(n.Scale)), true
}

// notPacked stands for a byte with a half that is no digit.
const notPacked = 0x80

var packedPairs = func() (pairs [256]byte) {
	fill(pairs[:], notPacked)
	for pair := range byte(100) {
		pairs[pair/10<<4|pair%10] = pair
	}
	return pairs
}()

func packedWord(field []byte) (magnitude uint64, negative, ok bool) {
	var all byte
	for _, b := range field[:len(field)-1] {
		all |= packedPairs[b]
		magnitude = magnitude*100 + uint64(packedPairs[b])
	}
	last := field[len(field)-1]
	negative, ok = readSign(last & 0xf)
	return magnitude*10 + uint64(last>>4), negative, ok && all < notPacked && last>>4 <= 9
}

func (c *charset) zonedWord(n *node, field []byte) (magnitude uint64, negative, ok bool) {
	unsigned := field
	if n.Signed {
		unsigned = field[:len(field)-1]
	}
	for _, b := range unsigned {
		digit := c.ascii[b] - '0'
		if digit > 9 {
			return 0, false, false
		}
		magnitude = magnitude*10 + uint64(digit)
	}
	if !n.Signed {
		return magnitude, false, true
	}
	last, negative, ok := c.readOverpunch(field[len(field)-1])
	return magnitude*10 + uint64(last-'0'), negative, ok
}

package fixed

import (
	"fmt"

	"golang.org/x/text/encoding"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/copybook"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// decoder reads one record at a time.
type decoder struct {
	cursor
	arena      *record.Arena
	transcoder *encoding.Decoder
	vars       []record.Value // for the rules of choose
	// size is that of the record's 01 level.
	size   int
	digits [maxDigits]byte
	// reversed holds a little-endian field with its high byte first.
	reversed [maxDigits]byte
}

func (c *codec) decode(a *record.Arena, data []byte) (record.Value, error) {
	d, ok := c.decoders.Get().(*decoder)
	if !ok {
		d = &decoder{cursor: cursor{codec: c}, transcoder: c.charset.newDecoder(), vars: make([]record.Value, c.variables)}
	}
	defer c.decoders.Put(d)
	d.start(data)
	d.arena, d.size = a, c.root.Size
	v, err := d.object(c.root)
	if err != nil {
		return record.Value{}, err
	}
	return v, d.checkLength(d.size + d.shift)
}

// checkLength compares the record with the bytes that its fields have used.
func (d *decoder) checkLength(used int) error {
	switch length := len(d.data); {
	case length == used, length == d.root.Size && d.framing == oneLength:
		return nil
	case length < used && d.framing != oneLength: // only what holds no data is missing
		return nil
	case length > used && d.framing != oneLength && len(d.charset.trim(d.data[used:])) == 0:
		return nil
	default:
		return fault.Hint(fault.New(fault.BadInput, "the record has %d bytes, and its layout has %d", length, used),
			"compare it with what validate prints; widths count bytes, and in UTF-8 a letter such as é takes two")
	}
}

func (d *decoder) object(group *node) (record.Value, error) {
	declared := group.object.fields
	// NewVariant uses the spare field.
	fields, err := d.members(d.arena.Fields(len(declared) + 1)[:0], group)
	if group.object.varies {
		return record.NewVariant(fields, declared), err
	}
	return record.NewLaidOut(fields), err
}

func (d *decoder) members(fields []record.Field, group *node) (_ []record.Field, err error) {
	for _, area := range group.areas {
		if n := area.usual; n != nil && area.choices == nil {
			if v, ok := d.usualField(n); ok {
				fields = fields[:len(fields)+1]
				fields[len(fields)-1].Set(n.name, v)
				continue
			}
		}
		n, before := area.variants[0], d.shift
		if area.choices != nil {
			n, err = d.pick(area)
			if err != nil {
				return nil, err
			}
		}
		fields, err = d.member(fields, n)
		switch {
		case err != nil:
			return nil, err
		case group == d.root && d.layout.Several:
			d.size = n.Span()
		case len(area.variants) > 1: // what follows does not depend on which applies
			d.shift = before
		}
	}
	return fields, nil
}

func (d *decoder) member(fields []record.Field, n *node) (_ []record.Field, err error) {
	var v record.Value
	switch {
	case n.Max > 0:
		v, err = d.table(n)
	case n.Kind == copybook.Group && n.object == nil:
		return d.members(fields, n)
	default:
		v, err = d.entry(n)
	}
	if n.name != "" {
		fields = fields[:len(fields)+1]
		fields[len(fields)-1].Set(n.name, v)
	}
	return fields, err
}

func (d *decoder) table(n *node) (_ record.Value, err error) {
	entries := n.Max
	if n.counter != nil {
		count := d.counts[n.counter.slot]
		given, _, ok := count.value.Scaled()
		if !count.seen {
			return record.Value{}, fault.New(fault.BadInput, "%s depends on %s, which this record does not have", n.Label(), n.counter.Name)
		}
		if !ok || given < int64(n.Min) || given > int64(n.Max) {
			return record.Value{}, d.badField(n.counter, count.offset, fmt.Sprintf("is no count from %d to %d for %s", n.Min, n.Max, n.Label()))
		}
		entries = int(given)
	}
	items := d.arena.Values(entries)
	for i := range items {
		items[i], err = d.entry(n)
		if err != nil {
			return record.Value{}, err
		}
		d.shift += n.Size
	}
	d.leaveTable(n, entries)
	return record.NewList(items), nil
}

// entry reads a field or a group, or one entry of a table of them.
func (d *decoder) entry(n *node) (record.Value, error) {
	switch {
	case n.object != nil:
		return d.object(n)
	case n.name == "":
		return record.Value{}, nil
	}
	offset := n.Offset + d.shift
	v, err := d.field(n, offset)
	if n.slot > 0 {
		d.counts[n.slot] = count{offset: offset, value: v, seen: true}
	}
	return v, err
}

func (d *decoder) field(n *node, offset int) (record.Value, error) {
	// Editors and transfers drop the spaces at the end of a line.
	if offset+n.Size > len(d.data) && (d.framing != lines || !endsInSpaces(n, len(d.data)-offset)) {
		return record.Value{}, fault.Hint(
			fault.New(fault.BadInput, "the record ends after %d bytes, and %s takes %d from offset %d", len(d.data), n.Label(), n.Size, offset),
			"check whether it was cut short, and compare it with what validate prints")
	}
	field := d.bytesOf(n, offset)
	if n.Kind == copybook.Text || n.Kind == copybook.Group { // a rule of choose sees a group as text
		return d.text(n, offset, field)
	}
	if d.hasConvertedSign(n, field) {
		return record.Value{}, fault.Hint(d.badField(n, offset, "is a negative number from an ASCII machine, converted as text"),
			"read the file as it was before the conversion, or have it written with SIGN SEPARATE")
	}
	v, ok := d.number(n, field)
	switch {
	case ok:
		return v, nil
	case !d.charset.isBlank(field):
		return v, fault.Hint(d.badField(n, offset, "is not a number of the form "+n.Type), "%s", numberHints[n.Kind])
	case n.BlankWhenZero && field[0] == d.charset.space:
		return newNumber(d.arena, nil, false, n.Scale), nil
	}
	return record.Value{}, nil
}

// endsInSpaces reports whether a field may be whole though only some of its bytes are there.
func endsInSpaces(n *node, present int) bool {
	if n.Kind == copybook.Edited && present > 0 {
		rest := n.Mask.Symbols[len(n.Mask.Symbols)-(n.Size-present):]
		return rest == "-" || rest == "cr" || rest == "db" || rest == "Bcr" || rest == "Bdb"
	}
	return n.Kind == copybook.Text || n.Kind == copybook.Group
}

func (d *decoder) bytesOf(n *node, offset int) []byte {
	return d.data[min(offset, len(d.data)):min(offset+n.Size, len(d.data))]
}

func (d *decoder) text(n *node, offset int, field []byte) (record.Value, error) {
	for n.Justified && len(field) > 0 && field[0] == d.charset.space {
		field = field[1:]
	}
	chars, ok := d.charset.text(d.arena, d.transcoder, d.charset.trim(field))
	if !ok {
		return record.Value{}, fault.Hint(d.badField(n, offset, "is not text in "+d.charset.name), "widths count bytes; if they are right, %s", text.NameEncoding)
	}
	return record.NewUntyped(record.ViewText(chars).Text()), nil
}

var numberHints = map[copybook.Kind]string{
	copybook.Zoned:  "compare it with what validate prints; a sign needs S in the picture, and leading spaces or a point need one such as ZZ9.99",
	copybook.Edited: "compare it with what validate prints",
	copybook.Packed: "compare it with what validate prints; a transfer in text mode spoils packed numbers",
	copybook.Binary: "compare it with what validate prints; if the field may exceed its picture, make it COMP-5",
	copybook.Float:  "check floats: on the card",
}

func (d *decoder) badField(n *node, offset int, problem string) error {
	const most = 40
	field := d.bytesOf(n, offset)
	field = field[:min(len(field), most)]
	shown := fmt.Sprintf("% X", field)
	if n.Kind == copybook.Zoned || n.Kind == copybook.Edited {
		if chars, ok := d.charset.text(nil, d.transcoder, field); ok {
			shown += fmt.Sprintf(" (%q)", chars)
		}
	}
	return fault.New(fault.BadInput, "%s at offset %d has the bytes %s, which %s", n.Label(), offset, shown, problem)
}

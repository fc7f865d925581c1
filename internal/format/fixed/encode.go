package fixed

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/copybook"
	"kafka-adapter/internal/format/record"
)

// encoder writes one record at a time, over spaces.
type encoder struct {
	cursor
	// stack holds what the rule gives for each object that is being written, in the layout's order.
	stack []given
	// size is that of the record's 01 level.
	size    int
	scratch []byte
}

// given is the value of a field, unless the rule has left it out.
type given struct {
	record.Value
	present bool
}

func (c *codec) encode(dst []byte, v record.Value) ([]byte, error) {
	switch v.Kind() {
	case record.Object:
	case record.List:
		return nil, fault.Hint(unfit("a list cannot be written as one fixed record"), "add split: true for a record for each item")
	default:
		return nil, fault.Hint(unfit("%s cannot be written as a fixed record", v.Kind()), "give an object with the fields %s", firstNames(c.root.object))
	}
	e, ok := c.encoders.Get().(*encoder)
	if !ok {
		e = &encoder{cursor: cursor{codec: c}}
	}
	defer c.encoders.Put(e)
	start := len(dst)
	dst = slices.Grow(dst, c.root.Size)[:start+c.root.Size]
	fill(dst[start:], c.charset.space)
	e.start(dst[start:])
	e.stack, e.size = e.stack[:0], c.root.Size
	if err := e.object(c.root, v); err != nil {
		return nil, err
	}
	if c.framing == oneLength {
		return dst, nil
	}
	return dst[:start+e.size+e.shift], nil
}

func unfit(format string, args ...any) error { return fault.New(fault.BadOutput, format, args...) }

func firstNames(o *object) string {
	const most = 12
	names := o.names()
	if len(names) > most {
		names = append(names[:most], "...")
	}
	return strings.Join(names, ", ")
}

func (e *encoder) object(group *node, v record.Value) error {
	if v.Kind() != record.Object && !v.IsNil() {
		return fault.Hint(unfit("%s is a group, and cannot hold %s", group.Label(), v.Kind()), "give an object with the fields %s", firstNames(group.object))
	}
	base := len(e.stack)
	e.stack = append(e.stack, make([]given, len(group.object.fields))...)
	values := e.stack[base:]
	for i, field := range v.Fields() {
		position, found := group.object.find(field.Name, i)
		if !found {
			err := unfit("%s has no field %s", cmp.Or(group.name, "the layout"), record.Excerpt(field.Name))
			return suggest.Hint(err, field.Name, group.object.names(), "it has "+firstNames(group.object))
		}
		if values[position].present {
			return unfit("%s is given twice, the second time as %s", group.object.fields[position].Name, record.Excerpt(field.Name))
		}
		values[position] = given{field.Value, true}
	}
	err := e.members(group, values)
	e.stack = e.stack[:base]
	return err
}

func (e *encoder) members(group *node, values []given) error {
	for _, area := range group.areas {
		n, err := area.given(values)
		if err != nil {
			return err
		}
		isRecord := group == e.root && e.layout.Several
		if n == nil && isRecord {
			return fault.Hint(unfit("the result names none of the copybook's 01 levels"), "give an object with one of %s", firstNames(group.object))
		}
		n = cmp.Or(n, area.variants[0])
		before := e.shift
		if err := e.member(n, values); err != nil {
			return err
		}
		if isRecord {
			e.size = n.Span()
		} else if len(area.variants) > 1 {
			e.shift = before
		}
	}
	return nil
}

// given returns the variant that has a value, or nil.
func (a *area) given(values []given) (found *node, _ error) {
	for _, n := range a.variants {
		if !slices.ContainsFunc(values[n.first:n.end], func(g given) bool { return !g.IsNil() }) {
			continue
		}
		if found != nil {
			return nil, fault.Hint(unfit("%s and %s share their bytes, and both are given", found.Label(), n.Label()), "leave one out, or make it nil")
		}
		found = n
	}
	return found, nil
}

func (e *encoder) member(n *node, values []given) error {
	var own given
	if n.name != "" {
		own = values[n.first]
	}
	switch {
	case n.Max > 0:
		return e.table(n, own.Value)
	case n.Kind == copybook.Group && n.object == nil:
		return e.members(n, values)
	}
	return e.entry(n, own)
}

func (e *encoder) table(n *node, v record.Value) error {
	items := v.Items()
	switch {
	case v.IsLone():
		items = []record.Value{v}
	case v.Kind() != record.List && !v.IsNil():
		return unfit("%s is a table, and needs a list, not %s", n.Label(), v.Kind())
	case len(items) > n.Max:
		return unfit("%s has room for %d entries, and the list has %d", n.Label(), n.Max, len(items))
	}
	entries := n.Max
	if n.counter != nil {
		entries = len(items)
		if counted, _, ok := e.counts[n.counter.slot].value.Scaled(); ok && n.name == "" {
			entries = int(min(max(counted, 0), int64(n.Max))) // no rule can give the entries of FILLER
		}
		if err := e.count(n, entries); err != nil {
			return err
		}
	}
	for i := range entries {
		var item given
		if i < len(items) {
			item = given{items[i], true}
		}
		if err := e.entry(n, item); err != nil {
			return fmt.Errorf("%s, entry %d: %w", n.Label(), i+1, err)
		}
		e.shift += n.Size
	}
	e.leaveTable(n, entries)
	return nil
}

// count fills in a table's counter, or checks the one that is given.
func (e *encoder) count(table *node, entries int) error {
	counter := &e.counts[table.counter.slot]
	if !counter.seen {
		return unfit("%s depends on %s, which this record does not have", table.Label(), table.counter.Name)
	}
	if entries < table.Min {
		return unfit("%s needs at least %d entries, and the list has %d", table.Label(), table.Min, entries)
	}
	field := e.data[counter.offset:][:table.counter.Size]
	before := string(field)
	actual := record.NewInt(int64(entries))
	if err := e.number(table.counter, field, actual); err != nil {
		return err
	}
	if !counter.value.IsNil() && string(field) != before {
		return fault.Hint(unfit("%s does not match the %d entries of %s", table.counter.Name, entries, table.Label()), "leave it out, and it is filled in")
	}
	counter.value = actual
	return nil
}

// entry writes a field or a group, or one entry of a table of them.
func (e *encoder) entry(n *node, g given) error {
	if n.object != nil {
		return e.object(n, g.Value)
	}
	offset := n.Offset + e.shift
	field := e.data[offset : offset+n.Size]
	if n.slot > 0 {
		e.counts[n.slot] = count{offset: offset, value: g.Value, seen: true}
	}
	switch {
	case n.name == "" && n.Value.Text != "":
		return e.literal(n, field)
	case n.Kind == copybook.Text:
		return e.text(n, field, g.Content())
	case !g.present:
		return e.number(n, field, record.NewInt(0))
	}
	return e.number(n, field, g.Content())
}

// literal writes the VALUE of a FILLER, which no rule can give.
func (e *encoder) literal(n *node, field []byte) (err error) {
	chars := []byte(n.Value.Text)
	if !n.Value.Raw && n.Kind != copybook.Text {
		return e.number(n, field, record.NewText(strings.Replace(n.Value.Text, ",", ".", 1)))
	}
	if !n.Value.Raw {
		chars, err = e.charset.convert(chars)
	}
	if n.Value.Repeat && err == nil {
		chars = bytes.Repeat(chars, len(field)/len(chars)+1)
	}
	copy(field, chars)
	return err
}

func (e *encoder) text(n *node, field []byte, v record.Value) error {
	chars, err := record.AppendText(e.scratch[:0], v)
	if err != nil {
		return fmt.Errorf("%s: %w", n.Label(), err)
	}
	e.scratch = chars
	chars, err = e.charset.convert(bytes.TrimRight(chars, " "))
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", n.Label(), err)
	case len(chars) > len(field):
		return fault.Hint(unfit("%s has room for %d bytes, and %s takes %d", n.Label(), len(field), excerpt(v), len(chars)), "shorten it in the rule")
	case e.forbidsLineEnds() && e.charset.indexLineEnd(chars) >= 0:
		return fault.Hint(unfit("%s cannot hold the line end in %s", n.Label(), excerpt(v)), "replace it in the rule")
	case n.Justified:
		field = field[len(field)-len(chars):]
	}
	copy(field, chars)
	return nil
}

// excerpt quotes a single value for an error.
func excerpt(v record.Value) string {
	chars, err := record.AppendText(nil, v)
	if err != nil {
		return v.Kind().String()
	}
	return record.Excerpt(string(chars))
}

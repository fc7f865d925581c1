package record

import "strings"

// joinerShift is where the marks of an X12 component hold the character that stood between it and its neighbours.
const joinerShift = 16

// AsSegment returns an object as an EDI segment, loop or set. See IsSegment.
func (v Value) AsSegment() Value { return v.marked(markSegment) }

// IsSegment reports whether v is an EDI segment, loop or set. There DTM01_1
// finds a plain DTM01, and DTM01 finds the components of a composite.
func (v Value) IsSegment() bool { return v.kind == Object && v.aux&markSegment != 0 }

// NewOrderedSegment returns a loop or a set that remembers the order of its fields' items. It appends to fields.
func NewOrderedSegment(fields, order []Field) Value {
	return withHidden(fields, order).marked(markSegment | markOrdered)
}

// NewNotedSegment returns a segment with a note that rules do not see. It appends to fields.
func NewNotedSegment(fields []Field, note string) Value {
	return withHidden(fields, []Field{{Value: NewText(note)}}).marked(markSegment | markNoted)
}

// Note returns what NewNotedSegment was given, or "".
func (v Value) Note() string {
	if v.kind != Object || v.aux&markNoted == 0 {
		return ""
	}
	return v.hidden()[0].Value.Text()
}

// AsComponent returns text as a part of a composite that can be asked for whole, with joiner between its parts.
func (v Value) AsComponent(joiner rune) Value { return v.marked(joiner << joinerShift) }

// WithDecimalComma returns text in which a comma is a decimal mark.
func (v Value) WithDecimalComma() Value { return v.marked(markComma) }

// DecimalComma reports whether v is text in which a comma is a decimal mark.
func (v Value) DecimalComma() bool { return v.kind == Text && v.aux&markComma != 0 }

// ParseNumber reads text as the function of that name does, but with the text's own decimal mark.
func (v Value) ParseNumber() (Value, bool) {
	if v.DecimalComma() {
		return ParseNumber(strings.Replace(v.chars(), ",", ".", 1))
	}
	return ParseNumber(v.Text())
}

// Components returns the fields of a segment that are parts of the named element.
func (v Value) Components(element string) (parts []Field) {
	if !v.IsSegment() {
		return nil
	}
	for _, field := range v.Fields() {
		if isComponent(field.Name, element) {
			parts = append(parts, field)
		}
	}
	return parts
}

func isComponent(field, element string) bool {
	return len(field) > len(element)+1 && field[len(element)] == '_' && strings.HasPrefix(field, element)
}

func isFirstComponent(field, element string) bool {
	return len(field) == len(element)+2 && isComponent(field, element) && field[len(field)-1] == '1'
}

// findElement is Find for a name that no field of a segment has. A composite that has no text as a whole is ambiguous.
func (v Value) findElement(name string) (found Value, matches int) {
	if plain, first := strings.CutSuffix(name, "_1"); first {
		for _, field := range v.Fields() {
			if field.Name == plain {
				return field.Value, 1
			}
		}
		return Value{}, 0
	}
	parts := v.Components(name)
	if len(parts) == 0 {
		return Value{}, 0
	}
	joiner, repeats := rune(0), 1
	for _, part := range parts {
		items := occurrences(part.Value)
		repeats = max(repeats, len(items))
		for _, item := range items {
			if item.kind == Text {
				joiner = max(joiner, item.aux>>joinerShift)
			}
		}
	}
	if joiner == 0 {
		return Value{}, max(len(parts), 2)
	}
	wholes := make([]Value, repeats)
	for i := range wholes {
		wholes[i] = joinComponents(parts, len(name)+1, i, joiner)
	}
	if repeats == 1 {
		return wholes[0].AsLone(), 1
	}
	return NewList(wholes), 1
}

// joinComponents returns one repeat of a composite as text. The parts' names have their numbers from the given index on.
func joinComponents(parts []Field, numberAt, repeat int, joiner rune) Value {
	const mostComponents = 999
	var whole strings.Builder
	position := 1
	for _, part := range parts {
		items := occurrences(part.Value)
		if repeat >= len(items) || items[repeat].IsNil() && len(items) > 1 {
			continue
		}
		spelled, _ := ParseNumber(part.Name[numberAt:])
		number, _, _ := spelled.Scaled()
		for ; position < int(min(number, mostComponents)); position++ {
			whole.WriteRune(joiner)
		}
		text, _ := AppendText(nil, items[repeat]) // what is no single value adds nothing
		whole.Write(text)
	}
	if whole.Len() == 0 {
		return Value{}
	}
	return NewUntyped(whole.String())
}

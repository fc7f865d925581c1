package record

import (
	"strings"
	"unicode"
)

// Get returns a field of an object or an entry of a table. See Find.
func (v Value) Get(name string) (Value, bool) {
	found, matches := v.Find(name)
	if matches != 1 {
		return Value{}, false
	}
	return found, true
}

// Find returns the field with the given name, and how many answer to it. When
// none has exactly that name, a CSV column answers whatever its letter case,
// spaces, hyphens and underscores, and an XML name whatever its prefix.
func (v Value) Find(name string) (found Value, matches int) {
	fields := v.Fields()
	for i := range fields {
		if fields[i].Name == name {
			return fields[i].Value, 1
		}
	}
	switch {
	case v.kind == Table:
		if entry, ok := v.Entries()[name]; ok {
			return entry, 1
		}
		return Value{}, 0
	case v.IsElement() && v.kind == Text && name == textField:
		return v.Derive(v.Text()), 1
	case !v.IsRow() && !v.IsElement():
		return Value{}, 0
	}
	for i := range fields {
		if v.Answers(fields[i].Name, name) {
			found = fields[i].Value
			matches++
		}
	}
	return found, matches
}

func sameColumn(have, want string) bool {
	return strings.EqualFold(have, want) || strings.EqualFold(squeeze(have), squeeze(want))
}

func squeeze(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, name)
}

func sameLocalName(have, want string) bool {
	prefix, local, ok := strings.Cut(have, ":")
	if !ok || prefix == "@xmlns" {
		return false
	}
	want, attribute := strings.CutPrefix(want, "@")
	return local == want && attribute == strings.HasPrefix(prefix, "@")
}

// Content returns the text of an XML element that also has attributes, and any
// other value as it is.
func (v Value) Content() Value {
	if v.kind != Object || !v.IsElement() {
		return v
	}
	content := NewUntyped("")
	for _, field := range v.Fields() {
		if field.Name == textField {
			content = field.Value
		} else if !strings.HasPrefix(field.Name, "@") {
			return v
		}
	}
	return content
}

// Key returns v as the key of a look-up table, where 7, 7.0 and "7" are one.
// Only text, numbers, true and false can be keys.
func (v Value) Key() (string, bool) {
	switch v = v.Content(); v.kind {
	case Text:
		return v.chars(), true
	case Number:
		return v.canonical(), true
	case Bool:
		return string(appendBool(nil, v)), true
	default:
		return "", false
	}
}

// Clone returns a copy of v that shares no memory with an arena or a buffer.
func (v Value) Clone() Value {
	clone := v
	switch {
	case v.kind == Text, v.kind == Number && v.ptr != nil:
		clone.ptr = NewText(strings.Clone(v.chars())).ptr
	case v.kind == List:
		items := make([]Value, v.n)
		for i, item := range v.Items() {
			items[i] = item.Clone()
		}
		clone.ptr = NewList(items).ptr
	case v.kind == Object:
		fields := make([]Field, v.n)
		for i, field := range v.Fields() {
			fields[i] = Field{strings.Clone(field.Name), field.Value.Clone()}
		}
		clone.ptr = NewObject(fields).ptr
	}
	return clone
}

// Builder collects the fields of an object whose names may repeat.
// The zero Builder is ready.
type Builder struct {
	Fields []Field
	index  map[string]int // only once a search would be slow
}

// Slot returns the position of the named field, which it adds if need be.
func (b *Builder) Slot(name string) (position int, existed bool) {
	const searchable = 16
	if b.index == nil && len(b.Fields) > searchable {
		b.index = make(map[string]int, 2*len(b.Fields))
		for i, field := range b.Fields {
			b.index[field.Name] = i
		}
	}
	if b.index != nil {
		if i, ok := b.index[name]; ok {
			return i, true
		}
		b.index[name] = len(b.Fields)
	} else {
		for i := range b.Fields {
			if b.Fields[i].Name == name {
				return i, true
			}
		}
	}
	b.Fields = append(b.Fields, Field{Name: name})
	return len(b.Fields) - 1, false
}

// Set gives a field its value. A field that is set again keeps its position.
func (b *Builder) Set(name string, v Value) {
	i, _ := b.Slot(name)
	b.Fields[i].Value = v
}

// Answers reports whether Find would take v's field for the given name.
func (v Value) Answers(field, name string) bool {
	return field == name || v.IsRow() && sameColumn(field, name) || v.IsElement() && sameLocalName(field, name)
}

// With returns an object that has the given fields, and finds them as v does.
func (v Value) With(fields []Field) Value {
	if v.kind != Object {
		return NewObject(fields)
	}
	return NewObject(fields).marked(v.aux & (markRow | markXML))
}

package record

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// TextField names the text of an XML element that also has attributes or children.
const TextField = "#text"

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
		if entry, ok := v.Entries().Entry(nil, name); ok {
			return entry, 1
		}
		return Value{}, 0
	case v.IsSegment():
		return v.findElement(name)
	case v.IsElement() && v.kind == Text && name == TextField:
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
	if matches == 0 {
		return v.findRespelt(name)
	}
	return found, matches
}

// findRespelt finds XML elements that were gathered under another prefix for their namespace.
func (v Value) findRespelt(name string) (found Value, matches int) {
	if !strings.Contains(name, ":") {
		return Value{}, 0
	}
	for _, entry := range v.Order() {
		if entry.Name == name {
			position, _, _ := entry.Value.Scaled()
			return v.Fields()[position].Value, 1
		}
	}
	return Value{}, 0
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
		if field.Name == TextField {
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
		return strconv.FormatBool(v.Bool()), true
	default:
		return "", false
	}
}

// Answers reports whether Find would take v's field for the given name.
func (v Value) Answers(field, name string) bool {
	return field == name || v.IsRow() && sameColumn(field, name) || v.IsElement() && sameLocalName(field, name) ||
		v.IsSegment() && (isComponent(field, name) || isFirstComponent(name, field))
}

// With returns an object that has the given fields, and finds them as v does.
func (v Value) With(fields []Field) Value {
	if v.kind != Object {
		return NewObject(fields)
	}
	if v.aux&markVariant != 0 {
		return NewVariant(slices.Clip(fields), v.hidden())
	}
	return NewObject(fields).marked(v.aux & (markLaidOut | markRow | markXML | markSegment))
}

// Members returns the fields of an object, or a table's entries in the order of their keys.
func (v Value) Members() []Field {
	if v.kind != Table {
		return v.Fields()
	}
	var fields []Field
	for key, entry := range v.Entries().All() {
		fields = append(fields, Field{key, entry})
	}
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

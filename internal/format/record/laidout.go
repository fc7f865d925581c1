package record

import "slices"

// NewLaidOut returns a group of a fixed record. It is a row, and finds its fields as one.
func NewLaidOut(fields []Field) Value { return NewRow(fields).marked(markLaidOut) }

// NewVariant is NewLaidOut for a group that has only some of the fields that its layout declares. It appends to fields.
func NewVariant(fields, declared []Field) Value {
	return withHidden(fields, declared).marked(markRow | markLaidOut | markVariant)
}

// IsLaidOut reports whether v is a group of a fixed record.
func (v Value) IsLaidOut() bool { return v.kind == Object && v.aux&markLaidOut != 0 }

// Declared returns the fields that the layout of such a group allows. Only their names count.
func (v Value) Declared() []Field {
	if v.aux&markVariant != 0 {
		return v.hidden()
	}
	return v.Fields()
}

// Declares reports whether the layout of such a group allows the named field.
func (v Value) Declares(name string) bool {
	declared := v.Declared()
	return slices.ContainsFunc(declared, func(f Field) bool { return f.Name == name }) ||
		slices.ContainsFunc(declared, func(f Field) bool { return sameColumn(f.Name, name) })
}

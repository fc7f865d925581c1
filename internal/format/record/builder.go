package record

import "slices"

// Builder collects the fields of an object whose names may repeat.
// The zero Builder is ready.
type Builder struct {
	Fields []Field
	index  map[string]int // only once a search would be slow
}

// Position returns where the named field is.
func (b *Builder) Position(name string) (position int, exists bool) {
	const searchable = 16
	if b.index == nil && len(b.Fields) > searchable {
		b.index = make(map[string]int, 2*len(b.Fields))
		for i, field := range b.Fields {
			b.index[field.Name] = i
		}
	}
	if b.index != nil {
		position, exists = b.index[name]
		return position, exists
	}
	for i := range b.Fields {
		if b.Fields[i].Name == name {
			return i, true
		}
	}
	return 0, false
}

// Search is Position for an object that is used once, where an index pays only if it is very wide.
func (b *Builder) Search(name string) (position int, exists bool) {
	const wide = 128
	if len(b.Fields) > wide {
		return b.Position(name)
	}
	position = slices.IndexFunc(b.Fields, func(f Field) bool { return f.Name == name })
	return position, position >= 0
}

// Slot returns the position of the named field, which it adds if need be.
func (b *Builder) Slot(name string) (position int, existed bool) {
	if i, exists := b.Position(name); exists {
		return i, true
	}
	return b.Append(name, Value{}), false
}

// Append adds a field whose name is known to be new, and returns its position.
func (b *Builder) Append(name string, v Value) int {
	if b.index != nil {
		b.index[name] = len(b.Fields)
	}
	b.Fields = append(b.Fields, Field{})
	b.Fields[len(b.Fields)-1].Set(name, v)
	return len(b.Fields) - 1
}

// Truncate drops all but the first n fields.
func (b *Builder) Truncate(n int) {
	for _, field := range b.Fields[n:] {
		delete(b.index, field.Name)
	}
	b.Fields = b.Fields[:n]
}

// Set gives a field its value. A field that is set again keeps its position.
func (b *Builder) Set(name string, v Value) {
	i, _ := b.Slot(name)
	b.Fields[i].Value = v
}

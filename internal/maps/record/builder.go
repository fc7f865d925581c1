package record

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

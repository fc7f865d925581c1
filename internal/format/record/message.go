package record

import (
	"slices"

	"kafka-adapter/header"
)

// Message returns m as rules see it, with value as its decoded content. Of
// headers with the same name, a look-up finds the last, and AllFields has them all.
func Message(a *Arena, m *header.Message, value Value) Value {
	return KeyedMessage(a, m, nullable(a, m.Key), value)
}

// KeyedMessage is Message with a key that has been decoded too.
func KeyedMessage(a *Arena, m *header.Message, key, value Value) Value {
	fields := a.Fields(7)
	fields[0].Set("value", value)
	fields[1].Set("key", key)
	fields[2].Set("topic", NewText(m.Topic))
	fields[3].Set("partition", NewInt(int64(m.Partition)))
	fields[4].Set("offset", NewInt(m.Offset))
	fields[5].Set("timestamp", NewInt(m.Timestamp))
	fields[6].Set("headers", headersOf(a, m))
	return NewObject(fields).marked(markMessage)
}

func headersOf(a *Arena, m *header.Message) Value {
	last := Builder{Fields: a.Fields(len(m.Headers))[:0]}
	for _, field := range m.Headers {
		last.Set(a.Borrow(field.Key), nullable(a, field.Value))
	}
	if len(last.Fields) == len(m.Headers) {
		return NewObject(last.Fields)
	}
	all := a.Fields(len(m.Headers))
	for i, field := range m.Headers {
		all[i].Set(a.Borrow(field.Key), nullable(a, field.Value))
	}
	return withHidden(last.Fields, all).marked(markRepeats)
}

// HasRepeats reports whether v stands for headers of which some share a name.
func (v Value) HasRepeats() bool { return v.kind == Object && v.aux&markRepeats != 0 }

// AllFields is Fields, but gives a message's headers as it had them, with their repeats.
func (v Value) AllFields() []Field {
	if v.HasRepeats() {
		return v.hidden()
	}
	return v.Fields()
}

// WithRepeatsOf returns the object v, which was made from the sources' fields, with
// the repeats that each field has in the last source that has it.
func (v Value) WithRepeatsOf(sources ...Value) Value {
	if v.HasOrder() || !slices.ContainsFunc(sources, Value.HasRepeats) {
		return v
	}
	givenBy := map[string]int{}
	for i, source := range sources {
		for _, field := range source.Members() {
			givenBy[field.Name] = i
		}
	}
	kept := Builder{Fields: v.Fields()}
	var all []Field
	for i, source := range sources {
		fields := source.Members()
		if source.HasRepeats() {
			fields = source.AllFields()
		}
		for _, field := range fields {
			if _, isKept := kept.Position(field.Name); isKept && givenBy[field.Name] == i {
				all = append(all, field)
			}
		}
	}
	if len(all) == len(v.Fields()) {
		return v
	}
	return withHidden(slices.Clip(v.Fields()), all).marked(v.aux | markRepeats)
}

func nullable(a *Arena, data []byte) Value {
	if data == nil {
		return Value{}
	}
	return NewUntyped(a.Borrow(data))
}

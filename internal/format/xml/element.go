package xml

import (
	"bytes"
	"encoding/xml"

	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// An element gathers its children by name, and notes their order in case it is copied.
type element struct {
	record.Builder
	namespace string
	repeated  map[int][]record.Value // by the position of their field
	qualified map[xml.Name]int       // the positions of fields, by namespace and local name
	text      []byte
	children  []child
	shuffled  bool // the fields alone would give the children another order, or another prefix
}

type child struct {
	name     string
	position int // of its field
	textEnd  int // how much of the parent's text comes before it
}

// add gathers children of one namespace and local name under the first one's prefix.
func (e *element) add(name string, qualified xml.Name, value record.Value, alwaysList bool) {
	i, existed := e.Position(name)
	if !existed && qualified.Space != "" {
		if e.qualified == nil {
			e.qualified = map[xml.Name]int{}
		}
		if i, existed = e.qualified[qualified]; !existed {
			e.qualified[qualified] = len(e.Fields)
		}
	}
	if !existed {
		i, _ = e.Slot(name)
	} else if e.Fields[i].Name != name || e.children[len(e.children)-1].position != i {
		e.shuffled = true
	}
	e.children = append(e.children, child{name: name, position: i, textEnd: len(e.text)})
	if !existed && !alwaysList {
		e.Fields[i].Value = value.AsLone()
		return
	}
	if e.repeated == nil {
		e.repeated = map[int][]record.Value{}
	}
	if existed && e.repeated[i] == nil {
		e.repeated[i] = []record.Value{e.Fields[i].Value.AsItem()}
	}
	e.repeated[i] = append(e.repeated[i], value)
	e.Fields[i].Value = record.NewList(e.repeated[i])
}

func (e *element) value() record.Value {
	trimmed := e.text
	if e.children != nil {
		trimmed = bytes.Trim(e.text, " \t\r\n")
	}
	text := record.NewUntyped(jsonscan.View(trimmed))
	if len(e.Fields) == 0 {
		return text.AsElement()
	}
	if len(trimmed) > 0 {
		e.Set(record.TextField, text)
	}
	if mixed := e.children != nil && len(trimmed) > 0; mixed || e.shuffled {
		return record.NewOrdered(e.Fields, e.order(mixed))
	}
	return record.NewObject(e.Fields).AsElement()
}

// order lists the children, and if asked the text between them, for record.NewOrdered.
func (e *element) order(withText bool) []record.Field {
	order, start := make([]record.Field, 0, len(e.children)), 0
	addText := func(end int) {
		if withText && end > start {
			order = append(order, record.Field{Name: record.TextField, Value: record.ViewText(e.text[start:end])})
		}
		start = end
	}
	for _, c := range e.children {
		addText(c.textEnd)
		order = append(order, record.Field{Name: c.name, Value: record.NewInt(int64(c.position))})
	}
	addText(len(e.text))
	return order
}

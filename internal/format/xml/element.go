package xml

import (
	"bytes"
	"encoding/xml"

	"kafka-adapter/internal/format/record"
)

// An element gathers its children by name, and notes their order in case it is copied.
type element struct {
	record.Builder
	groups    []group          // one for each field
	qualified map[xml.Name]int // the positions of groups, once a search would be slow
	text      []byte
	children  []child
	hasLists  bool
	shuffled  bool // the fields alone would give the children another order, or another prefix
}

// A group is the children that share a field.
type group struct {
	qualified xml.Name // the namespace and the local name of the first
	count     int
	isList    bool
	items     []record.Value
}

type child struct {
	name     string
	value    record.Value
	position int // of its field
	textEnd  int // how much of the parent's text comes before it
}

func (e *element) reset() {
	e.Builder, e.qualified = record.Builder{Fields: e.Fields[:0]}, nil
	e.groups, e.text, e.children = e.groups[:0], e.text[:0], e.children[:0]
	e.hasLists, e.shuffled = false, false
}

// addAttribute reports false if the element has that field already.
func (e *element) addAttribute(field, value string) bool {
	i, existed := e.Slot(field)
	e.Fields[i].Value, e.groups = record.NewUntyped(value), append(e.groups, group{})
	return !existed
}

// add gathers children of one namespace and local name under the first one's prefix.
func (e *element) add(name string, qualified xml.Name, value record.Value, alwaysList bool) {
	i, existed := e.Position(name)
	if !existed && qualified.Space != "" {
		i, existed = e.find(qualified)
	}
	if !existed {
		i = e.Append(name, value.AsLone())
		e.groups = append(e.groups, group{qualified: qualified})
		if e.qualified != nil {
			e.qualified[qualified] = i
		}
	} else if e.Fields[i].Name != name || e.children[len(e.children)-1].position != i {
		e.shuffled = true
	}
	e.children = append(e.children, child{position: i, textEnd: len(e.text)})
	last := &e.children[len(e.children)-1]
	last.name, last.value = name, value // straight from registers, as record.Field.Set does
	e.groups[i].count++
	if existed || alwaysList {
		e.groups[i].isList, e.hasLists = true, true
	}
}

func (e *element) find(qualified xml.Name) (position int, exists bool) {
	const searchable = 32
	if len(e.groups) <= searchable {
		for i := range e.groups {
			if name := &e.groups[i].qualified; name.Local == qualified.Local && name.Space == qualified.Space {
				return i, true
			}
		}
		return 0, false
	}
	if e.qualified == nil {
		e.qualified = map[xml.Name]int{}
		for i, g := range e.groups {
			e.qualified[g.qualified] = i
		}
	}
	position, exists = e.qualified[qualified]
	return position, exists
}

// value returns the finished element, in a's memory.
func (e *element) value(a *record.Arena) record.Value {
	if len(e.Fields) == 0 {
		return record.NewUntyped(a.Copy(e.text)).AsElement()
	}
	if e.hasLists {
		e.makeLists(a)
	}
	trimmed := e.text
	if len(e.children) > 0 {
		trimmed = bytes.Trim(e.text, " \t\r\n")
	}
	if len(trimmed) > 0 {
		e.Append(record.TextField, record.NewUntyped(a.Copy(trimmed)))
	}
	fields := a.Fields(len(e.Fields))
	copy(fields, e.Fields)
	if mixed := len(e.children) > 0 && len(trimmed) > 0; mixed || e.shuffled {
		return record.NewOrdered(fields, e.order(a, mixed))
	}
	return record.NewObject(fields).AsElement()
}

func (e *element) makeLists(a *record.Arena) {
	for i := range e.children {
		c := &e.children[i]
		if g := &e.groups[c.position]; g.isList {
			if g.items == nil {
				g.items = a.Values(g.count)[:0]
			}
			g.items = append(g.items, c.value)
			e.Fields[c.position].Value = record.NewList(g.items)
		}
	}
}

// order lists the children, and if asked the text between them, for record.NewOrdered.
func (e *element) order(a *record.Arena, withText bool) []record.Field {
	order, start := make([]record.Field, 0, len(e.children)), 0
	addText := func(end int) {
		if withText && end > start {
			order = append(order, record.Field{Name: record.TextField, Value: record.NewText(a.Copy(e.text[start:end]))})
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

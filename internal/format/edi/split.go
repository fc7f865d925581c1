package edi

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// maxParts is the limit on a segment's elements, and on an element's components and repeats.
const maxParts = 999

var errTooManyParts = errors.New("the segment is past the limit of 999 elements, components or repeats")

// A splitter turns segments into fields.
type splitter struct {
	*syntax
	names
	lists []string
	// values counts those that it has made.
	values int

	arena  *record.Arena
	tag    *tagNames
	fields []record.Field
	// places has one for each field of the element at hand.
	places []place
}

// A place is where text stands in its element. A plain element has the component 0.
type place struct{ repeat, component int }

// split returns the fields of a segment, in a.
func (p *splitter) split(a *record.Arena, tag *tagNames, seg *segment) ([]record.Field, error) {
	p.arena = a
	p.syntax = seg.syntax
	p.tag = tag
	data := a.Copy(seg.data)
	if a != nil && seg.binary == 0 && len(p.lists) == 0 && tag.tag != "ISA" {
		if fields, ok := p.splitUsual(data); ok {
			p.values += len(fields) + 1
			return fields, nil
		}
	}
	p.fields = p.fields[:0]
	var err error
	switch {
	case tag.tag == "ISA" && p.joiner != 0:
		err = p.splitISA(data)
	case seg.binary > 0:
		err = p.splitElements(data[:seg.binary])
		name := p.name(tag, strings.Count(data[:seg.binary], p.Element), 0)
		p.fields = append(p.fields, record.Field{Name: name, Value: record.NewBinary(data[seg.binary:])})
	default:
		err = p.splitElements(data)
	}
	if err != nil {
		return nil, err
	}
	if len(p.lists) > 0 {
		p.makeLists()
	}
	p.values += len(p.fields) + 1
	fields := a.Fields(len(p.fields))
	copy(fields, p.fields)
	return fields, nil
}

// splitUsual splits, straight into the arena, a short segment that has only ASCII, elements and components,
// and no composite that ends empty. It reports false for any other.
func (p *splitter) splitUsual(data string) (_ []record.Field, ok bool) {
	const mostFields = 40
	if len(data) >= maxParts {
		return nil, false
	}
	fields := (*[mostFields]record.Field)(p.arena.SpareFields(mostFields))
	classes, names := &p.classes, p.tag.elements
	count, element, component := 0, 1, 0
	for start := len(p.tag.tag) + len(p.Element); start <= len(data); {
		end, c := start, endsElement
		for ; uint(end) < uint(len(data)); end++ {
			if classes[data[end]] != ordinary {
				c = classes[data[end]]
				break
			}
		}
		if c != endsElement || component > 0 {
			if c > endsComponent || c == endsElement && end == start {
				return nil, false
			}
			component++
		}
		if end > start {
			if count == mostFields || element >= len(names) || component >= len(names[element]) {
				return nil, false // splitElements spells the name for the next time
			}
			v := record.NewUntyped(data[start:end]).AsLone()
			if component > 0 {
				v = v.AsComponent(p.joiner)
			}
			fields[count].Set(names[element][component], v)
			count++
		}
		if c == endsElement {
			element++
			component = 0
		}
		start = end + 1
	}
	return p.arena.Fields(count), true
}

// splitISA leaves its elements whole, since two of them are delimiters.
func (p *splitter) splitISA(data string) error {
	for i, element := range strings.Split(data, p.Element)[1:] {
		if element != "" && (i == 10 && element == p.Repeat || i == 15) {
			delimiter := record.NewUntyped(string(p.runeOf(element)))
			p.fields = append(p.fields, record.Field{Name: p.name(p.tag, i+1, 0), Value: delimiter.AsLone()})
		} else if err := p.add(strings.TrimRight(element, " "), notASCII, i+1, place{}); err != nil {
			return err
		}
	}
	p.places = p.places[:0]
	return nil
}

func (p *splitter) splitElements(data string) error {
	var at place
	var needs class
	classes := &p.classes
	element := 1
	start := len(p.tag.tag) + len(p.Element)
	p.places = p.places[:0]
	for i := start; i <= len(data); {
		for i < len(data) && classes[data[i]] == ordinary {
			i++
		}
		c, size := endsElement, 1
		if i < len(data) {
			c = classes[data[i]]
		}
		if c == notASCII && p.wide {
			c, size = p.wideAt(data[i:])
		}
		if c >= released {
			needs |= c
			i += size
			if c == released && i < len(data) {
				if data[i] >= utf8.RuneSelf {
					needs |= notASCII
				}
				i++
			}
			continue
		}
		if c == endsComponent || at.component > 0 {
			at.component++
		}
		if i > start && needs == ordinary && c == endsElement && at == (place{}) { // most are plain and need no place
			p.fields = append(p.fields, record.Field{})
			p.fields[len(p.fields)-1].Set(p.name(p.tag, element, 0), record.NewUntyped(data[start:i]).AsLone())
		} else if i > start {
			if err := p.add(data[start:i], needs, element, at); err != nil {
				return err
			}
		}
		if c != endsComponent && (at != place{}) {
			p.endRepeat(element, at, i == start)
		}
		switch c {
		case endsRepeat:
			at = place{repeat: at.repeat + 1}
		case endsElement:
			if at.repeat > 0 {
				p.gatherRepeats(element)
			}
			if p.values > maxValues {
				return errTooManyValues
			}
			at = place{}
			element++
			p.places = p.places[:0]
		}
		if element > maxParts+1 || at.repeat >= maxParts || at.component >= maxParts {
			return errTooManyParts
		}
		i += size
		start = i
		needs = ordinary
	}
	return nil
}

// add adds the field for some text, unless that is empty.
func (p *splitter) add(s string, needs class, element int, at place) error {
	if s == "" {
		return nil
	}
	name := p.name(p.tag, element, at.component)
	v := record.NewUntyped(s)
	if needs != ordinary {
		var err error
		v, err = p.convert(s, needs)
		if err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
	}
	if at.component > 0 {
		v = v.AsComponent(p.joiner)
	}
	p.fields = append(p.fields, record.Field{})
	p.fields[len(p.fields)-1].Set(name, v.AsLone())
	p.places = append(p.places, at)
	return nil
}

func (p *splitter) convert(s string, needs class) (record.Value, error) {
	if needs&released != 0 {
		s = jsonscan.View(p.appendReleased(p.arena.Room(len(s)), s))
	}
	switch {
	case needs&notASCII == 0:
	case p.charset == nil:
		if err := p.checkUTF8(s); err != nil {
			return record.Value{}, err
		}
	default:
		decoded, err := p.appendDecoded(p.arena.Room(3*len(s)), s)
		if err != nil {
			return record.Value{}, err
		}
		s = jsonscan.View(decoded)
	}
	switch {
	case needs&hasComma != 0:
		return record.NewUntyped(s).WithDecimalComma(), nil
	case needs&hasPoint != 0 && mayGroupThousands(s):
		return record.NewDoubtful(s), nil
	}
	return record.NewUntyped(s), nil
}

// mayGroupThousands reports whether s is like 1.234.
func mayGroupThousands(s string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(s, "-"), ".")
	return len(fraction) == 3 && whole != "" && len(whole) <= 3 && whole[0] != '0'
}

// endRepeat settles a composite that ends at the given place.
func (p *splitter) endRepeat(element int, end place, endsEmpty bool) {
	if len(p.places) == 0 || end.component == 0 {
		return
	}
	last := &p.places[len(p.places)-1]
	switch {
	case last.repeat != end.repeat:
	case p.joiner != 0 && endsEmpty: // the text of the whole ends in a separator
		p.fields = append(p.fields, record.Field{Name: p.name(p.tag, element, end.component)})
		p.places = append(p.places, end)
	case last.component == 1: // in EDIFACT, empty components at the end mean nothing
		last.component = 0
		p.fields[len(p.fields)-1].Name = p.name(p.tag, element, 0)
	}
}

// gatherRepeats replaces the fields of a repeated element with a list for each component.
func (p *splitter) gatherRepeats(element int) {
	if len(p.places) == 0 || p.places[len(p.places)-1].repeat == 0 {
		return
	}
	repeats := p.places[len(p.places)-1].repeat + 1
	first := len(p.fields) - len(p.places)
	components := 0
	for _, at := range p.places {
		components = max(components, at.component)
	}
	lists := make([][]record.Value, components+1)
	for i, at := range p.places {
		component := max(at.component, min(components, 1))
		if lists[component] == nil {
			lists[component] = p.arena.Values(repeats)
			clear(lists[component])
			p.values += repeats
		}
		lists[component][at.repeat] = p.fields[first+i].Value.AsItem()
	}
	p.fields = p.fields[:first]
	for component, items := range lists {
		if items != nil {
			p.fields = append(p.fields, record.Field{Name: p.name(p.tag, element, component), Value: record.NewList(items)})
		}
	}
}

// makeLists turns the elements that the card names into lists.
func (p *splitter) makeLists() {
	for i := range p.fields {
		field := &p.fields[i]
		element, component, _ := strings.Cut(field.Name, "_")
		named := slices.Contains(p.lists, element) || slices.Contains(p.lists, field.Name) || component == "" && slices.Contains(p.lists, element+"_1")
		if named && field.Value.IsLone() {
			items := p.arena.Values(1)
			items[0] = field.Value.AsItem()
			field.Value = record.NewList(items)
		}
	}
}

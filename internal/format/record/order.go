package record

import (
	"slices"
	"strings"
)

// HasOrder reports whether v's fields alone would put its XML content in another order. See Order.
func (v Value) HasOrder() bool { return v.kind == Object && v.aux&markOrdered != 0 }

// InOrderOf returns the object v, which was made from the sources' fields, with its XML content in
// their order. A field stays where the first source that has it put it, even if its value is new.
func (v Value) InOrderOf(sources ...Value) Value {
	if slices.ContainsFunc(sources, Value.IsSegment) {
		v = v.AsSegment()
	}
	if !slices.ContainsFunc(sources, Value.HasOrder) {
		return v
	}
	r := reordering{result: Builder{Fields: v.Fields()}, placed: make([]bool, len(v.Fields()))}
	for _, source := range sources {
		r.follow(source)
	}
	ordered := NewOrdered(slices.Clip(v.Fields()), r.order)
	ordered.aux = v.aux | markOrdered // it finds its fields as v does
	return ordered
}

// A reordering builds the Order of a new object.
type reordering struct {
	result Builder
	placed []bool // for each of its fields, whether order has it
	order  []Field
}

// A placement spreads a field's new value over the entries that its old value had in a source.
type placement struct {
	position int   // of the field in the result
	counts   []int // for each entry still to come, how many items go there
}

// follow adds the content of the fields that no earlier source had.
func (r *reordering) follow(source Value) {
	fields := source.Members()
	if !source.HasOrder() {
		for _, field := range fields {
			if position, ok := r.take(field.Name); ok {
				r.add(field.Name, position, len(occurrences(r.result.Fields[position].Value)))
			}
		}
		return
	}
	placements := make([]placement, len(fields))
	keepsText, textPosition := false, -1
	for i, field := range fields {
		position, ok := r.take(field.Name)
		switch {
		case !ok:
		case field.Name != TextField:
			placements[i] = placement{position, spread(occurrences(field.Value), occurrences(r.result.Fields[position].Value))}
		case r.result.Fields[position].Value == field.Value:
			keepsText = true
		default:
			textPosition = position
		}
	}
	for _, entry := range source.Order() {
		switch i, _, _ := entry.Value.Scaled(); {
		case entry.Name != TextField:
			if p := &placements[i]; len(p.counts) > 0 {
				r.add(entry.Name, p.position, p.counts[0])
				p.counts = p.counts[1:]
			}
		case keepsText:
			r.order = append(r.order, entry)
		case textPosition >= 0: // a new text goes where the old one began
			r.add(TextField, textPosition, 1)
			textPosition = -1
		}
	}
	// An empty list had no entry for its new items to take.
	for i, p := range placements {
		for _, count := range p.counts {
			r.add(fields[i].Name, p.position, count)
		}
	}
}

// take returns where the result has a child or text of that name, unless that has its place already.
func (r *reordering) take(name string) (position int, ok bool) {
	position, exists := r.result.Position(name)
	if !exists || r.placed[position] || strings.HasPrefix(name, "@") {
		return 0, false
	}
	r.placed[position] = true
	return position, true
}

// add adds entries for the next count items of a field.
func (r *reordering) add(name string, position, count int) {
	if name == TextField {
		r.order = append(r.order, r.result.Fields[position])
		return
	}
	for range count {
		r.order = append(r.order, Field{Name: name, Value: NewInt(int64(position))})
	}
}

// occurrences returns the children that a field stands for.
func occurrences(v Value) []Value {
	if v.kind == List {
		return v.Items()
	}
	return []Value{v}
}

// spread returns how many of the items go to the place of each old one. A list of the same length
// takes the places one by one. In any other, an item that was there before keeps its place, and a
// new one takes the next place unless that would pass an item that is kept.
func spread(old, items []Value) []int {
	switch len(old) {
	case 0:
		return []int{len(items)}
	case len(items):
		return slices.Repeat([]int{1}, len(old))
	}
	places := map[Value][]int{}
	for place, item := range old {
		places[item.AsItem()] = append(places[item.AsItem()], place)
	}
	kept := slices.Repeat([]int{-1}, len(items))
	for i, item := range items {
		if free := places[item.AsItem()]; len(free) > 0 {
			kept[i], places[item.AsItem()] = free[0], free[1:]
		}
	}
	latest, limit := make([]int, len(items)), len(old)-1
	for i, place := range slices.Backward(kept) {
		if place >= 0 {
			limit = place
		}
		latest[i] = limit
	}
	counts, previous := make([]int, len(old)), -1
	for i, place := range kept {
		if place < 0 {
			place = min(previous+1, latest[i])
		}
		previous = max(previous, place)
		counts[previous]++
	}
	return counts
}

// InOrder returns a field for each child and each piece of text of an element that was only copied.
func InOrder(fields, order []Field) []Field {
	content, used := slices.Clone(order), make([]int, len(fields))
	for i, entry := range order {
		if entry.Name == TextField {
			continue
		}
		position, _, _ := entry.Value.Scaled()
		if content[i].Value = fields[position].Value; content[i].Value.Kind() == List {
			content[i].Value = content[i].Value.Items()[used[position]]
			used[position]++
		}
	}
	return content
}

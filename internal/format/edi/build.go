package edi

import (
	"errors"
	"fmt"
	"slices"

	"kafka-adapter/internal/format/record"
)

// maxValues is the limit on the segments and elements of one set, which bounds its memory.
const maxValues = 5_000_000

var errTooManyValues = errors.New("the set is past the limit of 5,000,000 segments and elements")

// A builder makes the value of one set after another.
type builder struct {
	splitter
	// nodes begins with the set. A loop comes before its members.
	nodes []node
	open  []openLoop
	// levels has the node of each HL loop, by its HL01.
	levels map[string]int
	stamp  int
	counts []int
}

// A node is a segment, with the members of its loop if it begins one.
type node struct {
	tag   *tagNames
	value record.Value
	// The links are indexes of nodes, and 0 for none.
	first, last, next int32
	depth             int32
}

func (b *builder) begin(layout []member) {
	b.nodes = append(b.nodes[:0], node{})
	b.open = append(b.open[:0], openLoop{members: layout})
	b.values = 0
	clear(b.levels)
}

// own returns a segment that outlasts the set.
func (b *builder) own(seg *segment) (record.Field, error) {
	tag := b.of(seg.tag)
	b.values = 0
	fields, err := b.split(nil, tag, seg)
	return record.Field{Name: tag.tag, Value: record.NewObject(fields).AsSegment()}, err
}

func (b *builder) attach(parent int, tag *tagNames, v record.Value) {
	index := int32(len(b.nodes))
	b.nodes = append(b.nodes, node{})
	n, p := &b.nodes[index], &b.nodes[parent]
	n.tag = tag
	n.value = v
	n.depth = p.depth + 1
	if p.last == 0 {
		p.first = index
	} else {
		b.nodes[p.last].next = index
	}
	p.last = index
}

// add puts a segment where the layout has it.
func (b *builder) add(a *record.Arena, seg *segment) error {
	tag := b.of(seg.tag)
	fields, err := b.split(a, tag, seg)
	if err != nil {
		return err
	}
	if b.values > maxValues {
		return errTooManyValues
	}
	v := record.NewObject(fields).AsSegment()
	var found *member
	b.open, found = match(b.open, tag.code)
	parent := b.open[len(b.open)-1].node
	if found != nil && found.isLoop {
		if tag.tag == "HL" {
			parent, err = b.parentLevel(v, parent)
		}
		b.open = append(b.open, openLoop{members: found.members, node: len(b.nodes)})
	}
	b.attach(parent, tag, v)
	return err
}

// parentLevel returns the node that an HL names as its parent, or else top. It notes that the HL is the next node.
func (b *builder) parentLevel(hl record.Value, top int) (int, error) {
	id, _ := hl.Get("HL01")
	above, _ := hl.Get("HL02")
	parent, known := b.levels[above.Text()]
	switch {
	case above.IsNil(), !known && above.Text() == "0":
		parent = top
	case !known:
		return top, fmt.Errorf("HL02 is %s, and no HL before it has that HL01", record.Excerpt(above.Text()))
	case b.nodes[parent].depth >= maxNesting:
		return top, errors.New("HL loops are nested deeper than the limit of 90 levels")
	}
	if b.levels == nil {
		b.levels = map[string]int{}
	}
	b.levels[id.Text()] = len(b.nodes)
	return parent, nil
}

// finish returns the set.
func (b *builder) finish(a *record.Arena) record.Value {
	for i := len(b.nodes) - 1; i >= 0; i-- {
		if n := &b.nodes[i]; n.first != 0 {
			n.value = b.assemble(a, n)
		}
	}
	return b.nodes[0].value
}

// assemble returns a loop's own elements, followed by a field for each tag among its members.
func (b *builder) assemble(a *record.Arena, loop *node) record.Value {
	own := loop.value.Fields()
	members, shuffled := b.countMembers(loop)
	// One more field has room for the order.
	fields := a.Fields(len(own) + len(b.counts) + 1)[:len(own)+len(b.counts)]
	byTag := fields[copy(fields, own):]
	clear(byTag)
	for i := loop.first; i != 0; i = b.nodes[i].next {
		n := &b.nodes[i]
		field, left := &byTag[n.tag.field], &b.counts[n.tag.field]
		if field.Name == "" {
			if *left == 1 && !slices.Contains(b.lists, n.tag.tag) {
				field.Set(n.tag.tag, n.value.AsLone())
				continue
			}
			field.Set(n.tag.tag, record.NewList(a.Values(*left)))
		}
		items := field.Value.Items()
		items[len(items)-*left] = n.value
		*left--
	}
	if !shuffled {
		return record.NewObject(fields).AsSegment()
	}
	order := a.Fields(len(own) + members)[:0]
	for position, field := range own {
		for range max(len(field.Value.Items()), 1) {
			order = append(order, record.Field{Name: field.Name, Value: record.NewInt(int64(position))})
		}
	}
	for i := loop.first; i != 0; i = b.nodes[i].next {
		tag := b.nodes[i].tag
		order = append(order, record.Field{Name: tag.tag, Value: record.NewInt(int64(len(own) + tag.field))})
	}
	return record.NewOrderedSegment(fields, order)
}

// countMembers gives each tag its field and its count. Shuffled says that those fields would put the members in another order.
func (b *builder) countMembers(loop *node) (members int, shuffled bool) {
	b.stamp++
	b.counts = b.counts[:0]
	for i := loop.first; i != 0; i = b.nodes[i].next {
		tag := b.nodes[i].tag
		if tag.stamp != b.stamp {
			tag.stamp = b.stamp
			tag.field = len(b.counts)
			b.counts = append(b.counts, 0)
		}
		shuffled = shuffled || tag.field != len(b.counts)-1
		b.counts[tag.field]++
		members++
	}
	return members, shuffled
}

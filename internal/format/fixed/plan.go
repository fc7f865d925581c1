package fixed

import (
	"cmp"
	"fmt"

	"kafka-adapter/internal/format/copybook"
	"kafka-adapter/internal/format/record"
)

// plan is a layout, arranged as the objects that rules see.
type plan struct {
	root  *node
	nodes map[*copybook.Item]*node
	// counters is the number of fields that tables depend on.
	counters int
	// binary is the first field that is not stored as characters, or nil.
	binary *copybook.Item
}

// node is an item of the layout.
type node struct {
	*copybook.Item
	// name is its field in the object above it. It is "" for FILLER, and the members of a FILLER group join that object.
	name string
	// It fills the fields of that object from first up to end.
	first, end int
	// areas are the members of a group.
	areas []*area
	// object is nil unless it is a group with an object of its own.
	object *object
	// counter is the node of its table's Counter. A counter itself has a slot, from 1.
	counter *node
	slot    int
}

// area is a run of bytes, with the items that may describe it.
type area struct {
	variants []*node
	// choices are the rules that pick one. Without any, the first applies.
	choices []choice
	// usual is the only variant, if it is a field for decoder.usualField.
	usual *node
}

// object lists every field that a group may have.
type object struct {
	fields []record.Field // only their names are set
	// positions has each name as it is, and folded. Names that fold alike have ambiguous there.
	positions, folded map[string]int
	// varies says that a record has only some of them.
	varies bool
}

const ambiguous = -1

func newPlan(layout *copybook.Layout) *plan {
	p := &plan{nodes: map[*copybook.Item]*node{}, root: &node{Item: layout.Root}}
	p.nodes[layout.Root] = p.root
	p.addObject(p.root)
	for _, n := range p.nodes {
		for _, area := range n.areas {
			if len(area.variants) == 1 && area.variants[0].isUsual() && (n != p.root || !layout.Several) {
				area.usual = area.variants[0]
			}
		}
	}
	return p
}

func (p *plan) addObject(group *node) {
	group.object = &object{positions: map[string]int{}, folded: map[string]int{}}
	p.addMembers(group, group.object)
}

func (p *plan) addMembers(group *node, into *object) {
	for _, it := range group.Children {
		if it.Redefines {
			into.varies = true
		} else {
			group.areas = append(group.areas, new(area))
		}
		last := group.areas[len(group.areas)-1]
		last.variants = append(last.variants, p.add(it, into))
	}
}

func (p *plan) add(it *copybook.Item, into *object) *node {
	n := &node{Item: it, first: len(into.fields)}
	p.nodes[it] = n
	named := false
	it.Walk(func(below *copybook.Item) { named = named || below.Name != "" })
	if it.Name != "" || named && it.Max > 0 {
		n.name = into.declare(it.Label())
	}
	switch {
	case it.Kind == copybook.Group && (n.name != "" || it.Max > 0):
		p.addObject(n)
	case it.Kind == copybook.Group:
		p.addMembers(n, into)
	case it.Kind != copybook.Text && it.Kind != copybook.Zoned && it.Kind != copybook.Edited:
		p.binary = cmp.Or(p.binary, it)
	}
	n.end = len(into.fields)
	if it.Counter != nil {
		n.counter = p.nodes[it.Counter]
		if n.counter.slot == 0 {
			p.counters++
			n.counter.slot = p.counters
		}
	}
	return n
}

// declare adds a field and returns its name. COBOL lets a name recur, so a later one gets a number.
func (o *object) declare(name string) string {
	for base, number := name, 2; o.has(name); number++ {
		name = fmt.Sprintf("%s-%d", base, number)
	}
	position := len(o.fields)
	o.fields = append(o.fields, record.Field{Name: name})
	o.positions[name] = position
	if _, taken := o.folded[copybook.Fold(name)]; taken {
		position = ambiguous
	}
	o.folded[copybook.Fold(name)] = position
	return name
}

func (o *object) has(name string) bool {
	_, found := o.positions[name]
	return found
}

// find returns the position of a field, trying the likely one first.
func (o *object) find(name string, likely int) (position int, found bool) {
	if likely < len(o.fields) && o.fields[likely].Name == name {
		return likely, true
	}
	if position, found = o.positions[name]; found {
		return position, true
	}
	position, found = o.folded[copybook.Fold(name)]
	return position, found && position != ambiguous
}

func (o *object) names() []string {
	names := make([]string, len(o.fields))
	for i, field := range o.fields {
		names[i] = field.Name
	}
	return names
}

// cursor is the state of a walk through one record.
type cursor struct {
	*codec
	data []byte
	// shift is how far the current item is from its Offset: later in a table's later entries, and earlier after a short table.
	shift int
	// counts has the last state of each counter, by its slot.
	counts []count
}

type count struct {
	offset int
	value  record.Value
	seen   bool
}

func (c *cursor) start(data []byte) {
	c.data, c.shift = data, 0
	if c.counts == nil {
		c.counts = make([]count, c.counters+1)
	}
	clear(c.counts)
}

// leaveTable moves past a table, after shift has grown by the size of each of its entries.
func (c *cursor) leaveTable(n *node, entries int) {
	if c.keepsMax {
		c.shift -= entries * n.Size
	} else {
		c.shift -= n.Max * n.Size
	}
}

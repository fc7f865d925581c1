package rules

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// errNilChain passes from a ?. that met nil to the end of its chain, and no further.
var errNilChain = errors.New("an optional chain met nil")

func chain(links node) node {
	return func(s *State) (value, error) {
		v, err := links(s)
		if err == errNilChain { //nolint:errorlint // never wrapped
			return value{}, nil
		}
		return v, err
	}
}

// receiver compiles what stands before a . or a ?.
func (c *compiler) receiver(n ast.Node, optional bool) node {
	base := c.compile(n)
	if !optional {
		return base
	}
	return func(s *State) (value, error) {
		v, err := base(s)
		if err == nil && v.IsNil() {
			return v, errNilChain
		}
		return v, err
	}
}

// member compiles a.b and a[b]. If lenient, a CSV row need not have the column.
func (c *compiler) member(n *ast.MemberNode, lenient bool) node {
	if isNamed(n) {
		return c.path(n, lenient)
	}
	base, at, property := c.receiver(n.Node, n.Optional), c.site(n), c.compile(n.Property)
	return func(s *State) (value, error) {
		from, key, err := evalPair(s, base, property)
		if err != nil {
			return value{}, err
		}
		if from.Kind() == record.Table && key.Kind() == record.Text {
			entry, _ := from.Entries().Entry(s.arena, key.Text())
			return entry, nil
		}
		v, err := s.index(from, key, lenient)
		return v, at.wrap(err)
	}
}

// guardsEntry reports whether n is table[key]?.name. There ?. allows for a
// missing entry, and must not hide that no row has the column.
func guardsEntry(n *ast.MemberNode) bool {
	entry, ok := n.Node.(*ast.MemberNode)
	return ok && n.Optional && !isNamed(entry)
}

func isNamed(n *ast.MemberNode) bool {
	_, named := n.Property.(*ast.StringNode)
	return named
}

// step is one name of a path.
type step struct {
	name    string
	lenient bool
	at      site
}

// path compiles a run of names, such as .value.id, into one node: paths are most of what rules do.
func (c *compiler) path(n *ast.MemberNode, lenient bool) node {
	var steps []step
	for {
		steps = append(steps, step{n.Property.(*ast.StringNode).Value, lenient && !guardsEntry(n), c.site(n)})
		inner, ok := n.Node.(*ast.MemberNode)
		if !ok || n.Optional || !isNamed(inner) || c.parts > maxParts {
			break
		}
		n, lenient = inner, inner.Optional
		c.parts++
	}
	slices.Reverse(steps)
	base := c.receiver(n.Node, n.Optional)
	return func(s *State) (value, error) {
		v, err := base(s)
	steps:
		for i := 0; i < len(steps) && err == nil; i++ {
			step := &steps[i]
			if fields := v.Fields(); len(fields) < wideObject {
				for f := range fields {
					if fields[f].Name == step.name {
						v = fields[f].Value
						continue steps
					}
				}
			}
			v, err = s.field(v, step.name, step.lenient)
			err = step.at.wrap(err)
		}
		return v, err
	}
}

func hasFields(v value) bool {
	return v.Kind() == record.Object || v.Kind() == record.Table || v.IsElement()
}

func (s *State) field(from value, name string, lenient bool) (value, error) {
	if !hasFields(from) {
		return value{}, hinted(fieldHint(from), "cannot take the field %s of %s", record.Excerpt(name), describe(from))
	}
	found, matches := s.find(from, name)
	switch {
	case matches > 1 && from.IsSegment():
		return value{}, hinted("name one of them", "%s is a composite, with the components %s", name, strings.Join(fieldNames(record.NewObject(from.Components(name))), ", "))
	case matches > 1:
		return value{}, hinted(`spell it as the data does, as in x["a:id"]`, "%d fields answer to %s", matches, record.Excerpt(name))
	case matches == 1:
		return found, nil
	case from.IsMessage():
		return value{}, suggest.Hint(fmt.Errorf("a message has no field %s", record.Excerpt(name)), name, fieldNames(from),
			"its content is under .value; it also has key, topic, partition, offset, timestamp and headers")
	case from.IsLaidOut():
		if !lenient && !from.Declares(name) {
			return value{}, suggest.Hint(fmt.Errorf("the record has no field %s", record.Excerpt(name)), name,
				fieldNames(record.NewObject(from.Declared())), "validate lists its fields")
		}
	case from.IsRow() && !lenient:
		names := fieldNames(from)
		return value{}, suggest.Hint(fmt.Errorf("the CSV has no column %s", record.Excerpt(name)), name, names,
			"its header is "+record.Excerpt(strings.Join(names, ", "))+"; if that is not the header, set skip: or columns: on the card")
	}
	return value{}, nil
}

func fieldHint(from value) string {
	switch from.Kind() {
	case record.Nil:
		return "check the name before it, or write ?. if that may be missing"
	case record.List:
		return "pick an item with [0], or go through them with map"
	case record.Text:
		return "set format: on the card, or use fromJSON"
	default:
		return ""
	}
}

func fieldNames(object value) []string {
	var names []string
	for _, field := range object.Fields() {
		names = append(names, field.Name)
	}
	return names
}

var errNoItem = errors.New("no such item")

func (s *State) index(from, key value, lenient bool) (value, error) {
	switch {
	case from.Kind() == record.List, from.IsLone() && key.Kind() == record.Number:
		items, _ := toList(from)
		i, err := toInt(key)
		if err != nil {
			return value{}, err
		}
		if i < -len(items) || i >= len(items) {
			return value{}, fault.Hint(fmt.Errorf("%w: [%d] of a list of %d", errNoItem, i, len(items)), "get(list, n) gives nil instead")
		}
		return items[(i+len(items))%len(items)], nil
	case from.Kind() == record.Text && key.Kind() == record.Number:
		return value{}, hinted("take a part of it with [0:1]", "cannot take an item of %s", describe(from))
	case key.IsNil() && hasFields(from):
		return value{}, nil
	}
	name, err := toKey(key)
	if err != nil {
		return value{}, err
	}
	return s.field(from, name, lenient)
}

func (c *compiler) slice(n *ast.SliceNode) node {
	base, at := c.receiver(n.Node, n.Optional), c.site(n)
	parts := []node{base, constant(record.NewInt(0)), constant(record.NewInt(math.MaxInt32))}
	for i, bound := range []ast.Node{n.From, n.To} {
		if bound != nil {
			parts[i+1] = c.compile(bound)
		}
	}
	return invoke("[:]", function{run: slice}, parts, at)
}

func slice(c *call) value {
	from, to := c.int(1), c.int(2)
	clamp := func(length int) {
		for _, bound := range []*int{&from, &to} {
			if *bound < 0 {
				*bound += length
			}
			*bound = min(max(*bound, 0), length)
		}
		from = min(from, to)
	}
	if whole := c.args[0].Content(); whole.Kind() == record.Text {
		length := c.state.length(whole)
		clamp(length)
		return c.part(c.state.substring(whole, length, from, to))
	}
	items := c.list(0)
	clamp(len(items))
	return c.existing(record.NewList(items[from:to]))
}

// lengthOf measures a part of whole: in bytes if that is binary, or else in characters.
func lengthOf(whole value, part string) int {
	if whole.Binary() {
		return len(part)
	}
	return utf8.RuneCountInString(part)
}

func byteOffset(text string, characters int) int {
	for offset := range text {
		if characters == 0 {
			return offset
		}
		characters--
	}
	return len(text)
}

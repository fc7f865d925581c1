package rules

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/format/record"
)

var (
	// bareDate would be calculated: 2024-01-31 is 1992.
	bareDate   = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d|\d{4}/\d\d/\d\d|\d\d?/\d\d?/\d{4})\b`)
	zeroPadded = regexp.MustCompile(`^0\d+`)
)

// integerLiteral refuses a date or a code that was written without its quotes.
func (c *compiler) integerLiteral(n *ast.IntegerNode) node {
	const lookAhead = 24
	from := n.Location().From
	written := string(c.source[from:min(from+lookAhead, len(c.source))])
	if date := bareDate.FindString(written); date != "" {
		return c.refuse(n, hinted("put a date in quotes, or spaces around the operators", "%s would be calculated as a number", date))
	}
	if code := zeroPadded.FindString(written); code != "" {
		return c.refuse(n, hinted("put a code in quotes, or drop the zeros", "the number %s would lose its leading zeros", code))
	}
	return constant(record.NewInt(int64(n.Value)))
}

// decimalLiteral reads the source again, because the parser has rounded it to binary.
func (c *compiler) decimalLiteral(n *ast.FloatNode) node {
	digits := string(c.source[n.Location().From:n.Location().To])
	number, ok := record.ParseNumber(strings.ReplaceAll(digits, "_", ""))
	if !ok {
		return c.refuse(n, fmt.Errorf("%s is not a decimal number", digits))
	}
	return constant(number)
}

func evalAll(s *State, nodes []node) (values []value, err error) {
	values = s.arena.Values(len(nodes))
	for i, n := range nodes {
		if values[i], err = n(s); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (c *compiler) list(n *ast.ArrayNode) node {
	nodes, at := c.compileAll(n.Nodes), c.site(n)
	return func(s *State) (value, error) {
		if err := s.charge(len(nodes) * record.ItemSize); err != nil {
			return value{}, at.wrap(err)
		}
		items, err := evalAll(s, nodes)
		return record.NewList(items), err
	}
}

func (c *compiler) object(n *ast.MapNode) node {
	var names record.Builder
	keys, values := make([]ast.Node, len(n.Pairs)), make([]node, len(n.Pairs))
	for i, tree := range n.Pairs {
		pair := tree.(*ast.PairNode)
		keys[i], values[i] = pair.Key, c.compile(pair.Value)
		if name, ok := pair.Key.(*ast.StringNode); ok {
			if _, existed := names.Slot(name.Value); existed {
				return c.refuse(name, fmt.Errorf("the object has the field %q twice", name.Value))
			}
		}
	}
	shape, at := names.Fields, c.site(n)
	if len(shape) < len(keys) {
		return computedObject(c.compileAll(keys), values, at)
	}
	return func(s *State) (value, error) {
		if err := s.charge(len(shape) * record.FieldSize); err != nil {
			return value{}, at.wrap(err)
		}
		fields := s.arena.Fields(len(shape))
		for i, field := range values {
			v, err := field(s)
			if err != nil {
				return v, err
			}
			fields[i].Set(shape[i].Name, v)
		}
		return record.NewObject(fields), nil
	}
}

func computedObject(keys, values []node, at site) node {
	return func(s *State) (value, error) {
		object := record.Builder{Fields: s.arena.Fields(len(keys))[:0]}
		for i := range keys {
			key, v, err := evalPair(s, keys[i], values[i])
			if err != nil {
				return v, err
			}
			name, err := toKey(key)
			if err == nil {
				err = s.charge(record.FieldSize + keySize(key, name))
			}
			if err != nil {
				return v, at.wrap(err)
			}
			object.Set(name, v)
		}
		return record.NewObject(object.Fields), nil
	}
}

func evalPair(s *State, first, second node) (a, b value, err error) {
	if a, err = first(s); err == nil {
		b, err = second(s)
	}
	return a, b, err
}

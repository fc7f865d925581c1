package rules

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/format/record"
)

// maxRange bounds the list that a..b makes.
const maxRange = 1_000_000

type operator func(s *State, a, b value) (value, error)

var operators = map[string]operator{
	"+":  plus,
	"-":  minus,
	"*":  times,
	"/":  arithmetic(divide),
	"%":  arithmetic(remainder),
	"**": arithmetic(power),
	"^":  arithmetic(power),
	"..": numberRange,

	"==": relation(equal),
	"!=": relation(func(a, b value) (bool, error) { same, err := equal(a, b); return !same, err }),
	"<":  ordering(func(order int) bool { return order < 0 }),
	"<=": ordering(func(order int) bool { return order <= 0 }),
	">":  ordering(func(order int) bool { return order > 0 }),
	">=": ordering(func(order int) bool { return order >= 0 }),
	"in": func(s *State, a, b value) (value, error) {
		holds, err := s.within(a, b)
		return record.NewBool(holds), err
	},

	"contains":   textRelation(infallible(strings.Contains)),
	"startsWith": textRelation(infallible(strings.HasPrefix)),
	"endsWith":   textRelation(infallible(strings.HasSuffix)),
	"matches":    textRelation(matches),
}

func (c *compiler) unary(n *ast.UnaryNode) node {
	if n.Operator == "!" || n.Operator == "not" {
		test := c.condition(n.Node)
		return func(s *State) (value, error) {
			holds, err := test(s)
			return record.NewBool(!holds), err
		}
	}
	sign := record.NewInt(1)
	if n.Operator == "-" {
		sign = record.NewInt(-1)
	}
	return apply(times, c.compile(n.Node), constant(sign), c.site(n))
}

func (c *compiler) binary(n *ast.BinaryNode) node {
	switch n.Operator {
	case "and", "&&":
		return c.logical(n, false)
	case "or", "||":
		return c.logical(n, true)
	case "??":
		return c.coalesce(n)
	}
	op, ok := operators[n.Operator]
	if !ok {
		return c.refuse(n, fmt.Errorf("rules do not have the operator %s", n.Operator))
	}
	if literal, ok := n.Right.(*ast.StringNode); ok && n.Operator == "matches" {
		pattern, err := regexp.Compile(literal.Value)
		if err != nil {
			return c.refuse(literal, err)
		}
		op = textRelation(func(text, _ string) (bool, error) { return pattern.MatchString(text), nil })
	}
	return apply(op, c.compile(n.Left), c.compile(n.Right), c.site(n))
}

func apply(op operator, left, right node, at site) node {
	return func(s *State) (value, error) {
		a, err := left(s)
		if err != nil {
			return a, err
		}
		b, err := right(s)
		if err != nil {
			return b, err
		}
		result, err := op(s, a, b)
		if result.Kind() == record.Number && result.Size() > 0 && err == nil {
			err = s.charge(result.Size())
		}
		if err != nil {
			return result, at.wrap(err)
		}
		return result, nil
	}
}

// logical stops at a left side that is decisive.
func (c *compiler) logical(n *ast.BinaryNode, decisive bool) node {
	left, right := c.condition(n.Left), c.condition(n.Right)
	return func(s *State) (value, error) {
		holds, err := left(s)
		if err == nil && holds != decisive {
			holds, err = right(s)
		}
		return record.NewBool(holds), err
	}
}

func (c *compiler) coalesce(n *ast.BinaryNode) node {
	left, right := c.optional(n.Left), c.compile(n.Right)
	return func(s *State) (value, error) {
		if v, err := left(s); err != nil || !v.IsNil() {
			return v, err
		}
		return right(s)
	}
}

// optional compiles the left side of ??, where a CSV column may be missing.
func (c *compiler) optional(n ast.Node) node {
	switch n := n.(type) {
	case *ast.MemberNode:
		return c.member(n, true)
	case *ast.ChainNode:
		return chain(c.optional(n.Node))
	}
	return c.compile(n)
}

func arithmetic(calculate func(a, b value) (value, error)) operator {
	return func(_ *State, a, b value) (value, error) {
		x, y, err := toNumbers(a, b)
		if err != nil {
			return value{}, err
		}
		return calculate(x, y)
	}
}

func plus(s *State, a, b value) (value, error) {
	if a.Kind() == record.Number && b.Kind() == record.Number {
		return add(a, b)
	}
	a, b = a.Content(), b.Content()
	switch {
	case a.Untyped() && b.Untyped():
		return value{}, hinted("write number(a) + number(b) to add, or string(a) + b to join",
			"+ could add or join %s and %s", record.Excerpt(a.Text()), record.Excerpt(b.Text()))
	case a.Kind() == record.Text && b.Kind() == record.Text:
		return joinTexts(s, a, b)
	case a.Untyped() && b.Kind() == record.Number, b.Untyped() && a.Kind() == record.Number:
		return arithmetic(add)(s, a, b)
	case b.Kind() == record.Duration && isTemporal(a):
		return addDuration(a, b.Duration())
	case a.Kind() == record.Duration && isTemporal(b):
		return addDuration(b, a.Duration())
	}
	return value{}, cannot("add", a, b)
}

func joinTexts(s *State, a, b value) (value, error) {
	if len(a.Text())+len(b.Text()) > record.MaxSize {
		return value{}, errTooLarge
	}
	var joined string
	var err error
	if s.onHeap() && len(a.Text()) >= longText {
		joined, err = s.appendText(a.Text(), b.Text())
	} else if err = s.charge(len(a.Text()) + len(b.Text())); err == nil {
		joined = s.arena.Join(a.Text(), b.Text())
	}
	if a.Binary() || b.Binary() {
		return record.NewBinary(joined), err
	}
	return record.NewText(joined), err
}

func minus(s *State, a, b value) (value, error) {
	switch {
	case a.Kind() == record.Time && b.Kind() == record.Time:
		return between(a.Time(), b.Time())
	case isTemporal(a) && b.Kind() == record.Duration:
		return addDuration(a, -b.Duration())
	}
	return arithmetic(subtract)(s, a, b)
}

func times(s *State, a, b value) (value, error) {
	switch {
	case a.Kind() == record.Number && b.Kind() == record.Number:
		return multiply(a, b)
	case a.Kind() == record.Duration:
		return scaleDuration(a.Duration(), b)
	case b.Kind() == record.Duration:
		return scaleDuration(b.Duration(), a)
	}
	return arithmetic(multiply)(s, a, b)
}

func numberRange(s *State, a, b value) (value, error) {
	first, firstErr := toInt(a)
	last, lastErr := toInt(b)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return value{}, err
	}
	if last-first >= maxRange {
		return value{}, errors.New("the range is longer than the limit of 1,000,000 numbers")
	}
	items, err := s.newItems(max(last-first+1, 0))
	for i := range items {
		items[i] = record.NewInt(int64(first + i))
	}
	return record.NewList(items), err
}

func relation(test func(a, b value) (bool, error)) operator {
	return func(_ *State, a, b value) (value, error) {
		holds, err := test(a, b)
		return record.NewBool(holds), err
	}
}

func ordering(test func(order int) bool) operator {
	return func(_ *State, a, b value) (value, error) {
		order, err := compare(a, b)
		return record.NewBool(test(order)), err
	}
}

// textRelation is false where either side is nil.
func textRelation(test func(a, b string) (bool, error)) operator {
	return relation(func(a, b value) (bool, error) {
		if a.IsNil() || b.IsNil() {
			return false, nil
		}
		x, xErr := toText(a)
		y, yErr := toText(b)
		if err := cmp.Or(xErr, yErr); err != nil {
			return false, err
		}
		return test(x, y)
	})
}

func infallible(test func(a, b string) bool) func(a, b string) (bool, error) {
	return func(a, b string) (bool, error) { return test(a, b), nil }
}

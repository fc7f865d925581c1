package rules

import (
	"fmt"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/format/record"
)

// A loop is a call of a function that evaluates its second argument for each item.
type loop struct {
	name             string
	at               site
	body             node
	third            node // nil if there is no such argument
	item, index, acc int  // the slots of #, #index and #acc
	end              int  // the slot after them
}

type loopFunction func(l *loop, s *State, items []value) (value, error)

var loops = map[string]loopFunction{
	"all":           quantifier(false, false),
	"any":           quantifier(true, true),
	"none":          quantifier(true, false),
	"one":           one,
	"count":         count,
	"find":          finder(+1, false),
	"findIndex":     finder(+1, true),
	"findLast":      finder(-1, false),
	"findLastIndex": finder(-1, true),
	"filter":        filter,
	"map":           mapItems,
	"sum":           sum,
	"reduce":        reduce,
	"groupBy":       groupBy,
	"sortBy":        sortBy,
}

// loop relies on the parser to have counted the arguments.
func (c *compiler) loop(n ast.Node, name string, run loopFunction, args []ast.Node) node {
	l, source := &loop{name: name, at: c.site(n)}, c.compile(args[0])
	if len(args) > 2 {
		l.third = c.compile(args[2])
	}
	outer := len(c.bound)
	l.item, l.index = c.bind("#"), c.bind("#index")
	if name == "reduce" {
		l.acc = c.bind("#acc")
	}
	l.end = c.rule.locals
	if len(args) > 1 {
		l.body = c.compile(args[1].(*ast.PredicateNode).Node)
	} else {
		l.body = c.variable(n, "#")
	}
	c.bound = c.bound[:outer]
	return func(s *State) (value, error) {
		list, err := source(s)
		if err != nil {
			return list, err
		}
		items, err := toList(list)
		if err != nil {
			return value{}, l.wrap(err)
		}
		result, err := run(l, s, items)
		clear(s.locals[l.item:l.end])
		return result, err
	}
}

func (l *loop) wrap(err error) error {
	if err == nil {
		return nil
	}
	return l.at.wrap(fmt.Errorf("%s: %w", l.name, err))
}

func (l *loop) eval(s *State, items []value, i int) (value, error) {
	s.locals[l.item], s.locals[l.index] = items[i], newInt(i)
	return l.body(s)
}

func (l *loop) test(s *State, items []value, i int) (bool, error) {
	mark := s.held
	v, err := l.eval(s, items, i)
	if err != nil {
		return false, err
	}
	holds, err := toBool(v)
	s.keepOnly(mark, value{})
	return holds, l.wrap(err)
}

// quantifier gives the verdict at the first item whose test is decisive, and its opposite if none is.
func quantifier(decisive, verdict bool) loopFunction {
	return func(l *loop, s *State, items []value) (value, error) {
		for i := range items {
			if holds, err := l.test(s, items, i); err != nil || holds == decisive {
				return record.NewBool(verdict), err
			}
		}
		return record.NewBool(!verdict), nil
	}
}

func finder(step int, wantIndex bool) loopFunction {
	return func(l *loop, s *State, items []value) (value, error) {
		i := 0
		if step < 0 {
			i = len(items) - 1
		}
		for ; i >= 0 && i < len(items); i += step {
			switch holds, err := l.test(s, items, i); {
			case err != nil:
				return value{}, err
			case holds && wantIndex:
				return newInt(i), nil
			case holds:
				return items[i], nil
			}
		}
		return value{}, nil
	}
}

func filter(l *loop, s *State, items []value) (value, error) {
	kept, err := s.newItems(len(items))
	if err != nil {
		return value{}, l.wrap(err)
	}
	kept = kept[:0]
	for i, item := range items {
		holds, err := l.test(s, items, i)
		if err != nil {
			return value{}, err
		}
		if holds {
			kept = append(kept, item)
		}
	}
	return record.NewList(kept), nil
}

func count(l *loop, s *State, items []value) (value, error) {
	kept, err := filter(l, s, items)
	return newInt(len(kept.Items())), err
}

func one(l *loop, s *State, items []value) (value, error) {
	kept, err := filter(l, s, items)
	return record.NewBool(len(kept.Items()) == 1), err
}

func mapItems(l *loop, s *State, items []value) (value, error) {
	results, err := s.newItems(len(items))
	if err != nil {
		return value{}, l.wrap(err)
	}
	for i := range items {
		mark := s.held
		result, err := l.eval(s, items, i)
		if err != nil {
			return value{}, err
		}
		results[i] = s.keepOnly(mark, result)
	}
	return record.NewList(results), nil
}

func sum(l *loop, s *State, items []value) (value, error) {
	total, mark := record.NewInt(0), s.held
	for i := range items {
		term, err := l.eval(s, items, i)
		if err != nil {
			return term, err
		}
		if term, err = toNumber(term); err == nil {
			total, err = add(total, term)
		}
		if err != nil {
			return value{}, l.wrap(err)
		}
		s.keepOnly(mark, value{})
	}
	return total, l.wrap(s.charge(total.Size()))
}

func reduce(l *loop, s *State, items []value) (acc value, err error) {
	next, mark := 0, s.held
	switch {
	case l.third != nil:
		acc, err = l.third(s)
	case len(items) == 0:
		err = l.wrap(hinted("give a starting value as the third argument", "the list is empty"))
	default:
		acc, next = items[0], 1
	}
	// Measuring #acc goes through all of it, so that waits until much has been built.
	slack := s.most() / 8
	for due := slack; next < len(items) && err == nil; next++ {
		if s.held-mark > due {
			acc = s.keepOnly(mark, acc)
			due = s.held - mark + slack
		}
		s.locals[l.acc] = acc
		acc, err = l.eval(s, items, next)
	}
	return s.keepOnly(mark, acc), err
}

func groupBy(l *loop, s *State, items []value) (value, error) {
	keys, err := mapItems(l, s, items)
	if err != nil {
		return keys, err
	}
	var object record.Builder
	var groups [][]value
	for i, key := range keys.Items() {
		name, err := toKey(key)
		if err == nil {
			err = s.charge(record.ItemSize + keySize(key, name))
		}
		if err != nil {
			return value{}, l.wrap(err)
		}
		at, existed := object.Slot(name)
		if !existed {
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], items[i])
		object.Fields[at].Value = record.NewList(groups[at])
	}
	return record.NewObject(object.Fields), l.wrap(s.charge(len(groups) * record.FieldSize))
}

func sortBy(l *loop, s *State, items []value) (value, error) {
	direction := record.NewText("asc")
	keys, err := mapItems(l, s, items)
	if err == nil && l.third != nil {
		direction, err = l.third(s)
	}
	if err != nil {
		return value{}, err
	}
	// The sorted list takes the place of the keys, which have been charged for.
	sorted, err := sortedBy(items, keys.Items(), direction)
	return sorted, l.wrap(err)
}

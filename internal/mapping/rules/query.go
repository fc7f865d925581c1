package rules

import (
	"errors"
	"fmt"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// Query is a DBLOOKUP or a DBQUERY as it stands in a rule.
type Query struct {
	Function, SQL, Database string
	// Names are the fields of its third argument, unless those are Computed.
	Names    []string
	Computed bool
}

func isQuery(function string) bool { return function == "DBLOOKUP" || function == "DBQUERY" }

func (c *compiler) query(n ast.Node, function string, args []ast.Node) node {
	if !c.checkCount(n, function, len(args), 2, 3) {
		return nil
	}
	written := &Query{Function: function}
	var quoted bool
	for _, piece := range c.pieces(nil, args[0]) {
		text, quoted := c.literal(piece)
		if !quoted {
			return c.refuse(piece, hinted(`name each value, as in `+function+`("select * from t where id = :id", "shop", {id: x})`,
				"the SQL must be written in quotes, or a message could change it"))
		}
		written.SQL += text
	}
	written.Database, quoted = c.literal(args[1])
	if !quoted {
		return c.refuse(args[1], hinted("use a name from databases: at the top of the map", "the database must be named in quotes"))
	}
	arguments := noArguments
	if len(args) == 3 {
		arguments = c.compile(args[2])
		written.Names, written.Computed = writtenNames(args[2])
	}
	if c.err != nil {
		return nil
	}
	if c.scope.Prepare == nil {
		return c.refuse(n, fmt.Errorf("%s cannot be used here", function))
	}
	id, err := c.scope.Prepare(Call{Query: written})
	if err != nil {
		return c.refuse(args[1], err)
	}
	at := c.site(n)
	return func(s *State) (value, error) {
		given, err := arguments(s)
		if err != nil {
			return value{}, err
		}
		found, err := written.run(s, id, given)
		switch {
		case err == nil:
			return found, nil
		case fault.KindOf(err) == fault.BadOutput:
			return value{}, at.wrap(fmt.Errorf("%s: %w", function, err))
		}
		return value{}, fmt.Errorf("%s: %w", function, err)
	}
}

// writtenNames returns the fields of an object that is written out in the rule.
func writtenNames(n ast.Node) (names []string, computed bool) {
	object, ok := n.(*ast.MapNode)
	if !ok {
		return nil, true
	}
	for _, pair := range object.Pairs {
		name, ok := pair.(*ast.PairNode).Key.(*ast.StringNode)
		if !ok {
			return nil, true
		}
		names = append(names, name.Value)
	}
	return names, false
}

var errSeveralRows = fault.Hint(errors.New("the query found more than one row"), "narrow it, or use DBQUERY for a list")

func (q *Query) run(s *State, id int, arguments value) (value, error) {
	if arguments.Kind() != record.Object {
		return value{}, fault.Default(fault.BadOutput, mismatch("an object", arguments))
	}
	single := q.Function == "DBLOOKUP"
	var rows []value
	err := s.Host.Query(id, arguments, func(row value) error {
		if single && len(rows) > 0 {
			return fault.Default(fault.BadOutput, errSeveralRows)
		}
		rows = append(rows, row)
		return fault.Default(fault.BadOutput, s.charge(record.ItemSize+row.Size()))
	})
	switch {
	case err != nil:
		return value{}, fault.Default(fault.SourceDown, err)
	case !single:
		return record.NewList(rows), nil
	case len(rows) == 0:
		return value{}, nil
	}
	return rows[0], nil
}

//nolint:unparam // it stands in for a compiled argument, which can fail
func noArguments(*State) (value, error) { return record.NewObject(nil), nil }

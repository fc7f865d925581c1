package rules

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// A function computes a value from arguments that have all been evaluated.
type function struct {
	least, most int
	run         func(*call) value
}

const many = math.MaxInt

var functions = func() map[string]function {
	all := map[string]function{}
	for _, group := range []map[string]function{
		textFunctions, numberFunctions, dateFunctions, listFunctions, objectFunctions, errorFunctions,
		digestFunctions, patternFunctions, formatFunctions, stateFunctions, encodingFunctions,
	} {
		maps.Copy(all, group)
	}
	return all
}()

func functionNames() []string {
	names := slices.Concat(slices.Collect(maps.Keys(functions)), slices.Collect(maps.Keys(loops)),
		[]string{"GET", "PUT", "DBLOOKUP", "DBQUERY", "VALID", "FAIL", "resource"})
	slices.Sort(names)
	return names
}

// A call hands a function its arguments. It keeps the first error, and gives
// zero values from then on, so that a function can be written straight through.
type call struct {
	state *State
	args  []value
	err   error
	paid  bool // the result is not to be charged for
}

func (c *call) fail(err error) value {
	if c.err == nil {
		c.err = err
	}
	return value{}
}

// result passes on what another calculation returned.
func (c *call) result(v value, err error) value {
	c.fail(err)
	return v
}

// existing marks a result as part of an argument, or as already charged for. Any other counts as new.
func (c *call) existing(v value) value {
	c.paid = true
	return v
}

// succeeds keeps err, and reports whether the call is still without one.
func (c *call) succeeds(err error) bool {
	c.fail(err)
	return c.err == nil
}

func (c *call) has(i int) bool { return i < len(c.args) }

func argument[T any](c *call, i int, convert func(value) (T, error)) T {
	converted, err := convert(c.args[i])
	c.fail(err)
	return converted
}

func (c *call) text(i int) string  { return argument(c, i, toText) }
func (c *call) int(i int) int      { return argument(c, i, toInt) }
func (c *call) firstNumber() value { return argument(c, 0, toNumber) }
func (c *call) list(i int) []value { return argument(c, i, toList) }

func (c *call) textOr(i int, otherwise string) string {
	if c.has(i) {
		return c.text(i)
	}
	return otherwise
}

func (c *call) intOr(i, otherwise int) int {
	if c.has(i) {
		return c.int(i)
	}
	return otherwise
}

func (c *call) fields(i int) []record.Field {
	if !hasFields(c.args[i]) {
		c.fail(mismatch("an object", c.args[i]))
	}
	return c.args[i].Members()
}

func newInt(n int) value { return record.NewInt(int64(n)) }

func (c *compiler) call(n ast.Node, name string, args []ast.Node) node {
	if d := c.scope.Functions.find(name); d != nil {
		return c.expand(n, d, args)
	}
	if c.checking != nil && slices.Contains(needsMap, name) {
		c.compileAll(args)
		return nil
	}
	c.rule.acts = c.rule.acts || name == "GET" || name == "PUT" || name == "FAIL"
	switch name {
	case "GET":
		return c.get(n, args)
	case "PUT":
		return c.put(n, args)
	case "DBLOOKUP", "DBQUERY":
		return c.query(n, name, args)
	case "VALID":
		return c.valid(n, args)
	case "FAIL":
		return c.fail(n, args)
	case "resource":
		return c.resource(n, args)
	}
	if run, ok := loops[name]; ok {
		return c.loop(n, name, run, args)
	}
	f, ok := functions[name]
	if !ok {
		err := fmt.Errorf("unknown function %s", name)
		if ours, inITX := itxFunctions[name]; inITX {
			return c.refuse(n, fault.Hint(err, "for ITX's %s, use %s", name, ours))
		}
		if _, inExpr := builtin.Index[name]; inExpr {
			err = fmt.Errorf("rules do not have expr's function %s", name)
		}
		return c.refuse(n, suggest.Hint(err, name, append(c.scope.Functions.names(), functionNames()...), "docs/rules.md lists the functions"))
	}
	if !c.checkCount(n, name, len(args), f.least, f.most) || !c.noteState(n, name) {
		return nil
	}
	if len(args) > 1 {
		if err := c.checkPattern(name, args[1]); err != nil {
			return c.refuse(args[1], err)
		}
	}
	return invoke(name, f, c.compileAll(args), c.site(n))
}

// checkPattern finds the mistakes in a function's pattern or layout when the map loads, if that is written in quotes.
func (c *compiler) checkPattern(function string, second ast.Node) (err error) {
	pattern, quoted := c.literal(second)
	_, takesRegexp := patternFunctions[function]
	switch {
	case !quoted:
	case takesRegexp:
		_, err = patterns.get(pattern)
	case function == "formatNumber":
		_, err = numberPatterns.get(pattern)
	case function == "date":
		err = checkDateLayout(pattern)
	}
	return err
}

// resource takes its value when the map loads. A message must not choose the name, since a resource may be a secret.
func (c *compiler) resource(n ast.Node, args []ast.Node) node {
	if !c.checkCount(n, "resource", len(args), 1, 1) {
		return nil
	}
	name, ok := c.literal(args[0])
	if !ok {
		return c.refuse(args[0], hinted(`write resource("name")`, "the resource must be named in quotes"))
	}
	if c.scope.Resource == nil {
		return c.refuse(n, hinted("define it under resources: in a map", "there is no resource %s here", record.Excerpt(name)))
	}
	text, err := c.scope.Resource(name)
	if err != nil {
		return c.refuse(args[0], err)
	}
	return constant(record.NewUntyped(text))
}

func (c *compiler) method(n *ast.CallNode) node {
	member := n.Callee.(*ast.MemberNode)
	name := member.Property.(*ast.StringNode).Value
	f, ok := methods[name]
	if !ok {
		err, names := fmt.Errorf("unknown method %s", name), slices.Sorted(maps.Keys(methods))
		if slices.Contains(functionNames(), name) {
			return c.refuse(n, fault.Hint(err, "%s is a function: write %s(x)", name, name))
		}
		return c.refuse(n, suggest.Hint(err, name, names, "dates and durations have "+strings.Join(names, ", ")))
	}
	if !c.checkCount(n, name, len(n.Arguments), f.least, f.most) {
		return nil
	}
	args := append([]node{c.receiver(member.Node, member.Optional)}, c.compileAll(n.Arguments)...)
	return invoke(name, f, args, c.site(n))
}

func (c *compiler) checkCount(n ast.Node, name string, count, least, most int) bool {
	if count >= least && count <= most {
		return true
	}
	want := fmt.Sprintf("%d to %d arguments", least, most)
	switch {
	case most == many:
		want = fmt.Sprintf("%d or more arguments", least)
	case most == 1 && least == 1:
		want = "1 argument"
	case most == least:
		want = fmt.Sprintf("%d arguments", least)
	}
	c.refuse(n, fmt.Errorf("%s takes %s, not %d", name, want, count))
	return false
}

func invoke(name string, f function, args []node, at site) node {
	return func(s *State) (value, error) {
		values, err := evalAll(s, args)
		if err != nil {
			return value{}, err
		}
		// Functions evaluate nothing, so one call at a time is under way.
		s.call = call{state: s, args: values}
		result := f.run(&s.call)
		if !s.call.paid {
			s.call.fail(s.charge(result.Size()))
		}
		if s.call.err != nil {
			return value{}, at.wrap(fmt.Errorf("%s: %w", name, s.call.err))
		}
		return result, nil
	}
}

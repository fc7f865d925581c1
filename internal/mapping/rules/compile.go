package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// maxParts bounds a compiled rule. Limiting the parser is not enough: a < b < c and a ?: b
// use one part of its tree twice, and a function's parts count at each call.
const maxParts = 100_000

var errParts = hinted("split the work among outputs, or keep data in a look-up table",
	"the rule has more than 100,000 parts, counting those of a function at each call")

// A compiler keeps the first error, after which the nodes it makes are never run.
type compiler struct {
	scope  Scope
	source []rune
	rule   Rule
	bound  []binding // let, #, #index and #acc; the innermost is last
	parts  int
	puts   int
	err    error

	in       *expansion  // the call whose body is being compiled, if any
	checking *definition // set if this is no rule, but a function by itself
	hooks    *hooks      // nil without an Observer
}

type binding struct {
	name    string
	slot    int
	literal *ast.StringNode // if that is all a let binds
	// substitute, if set, is an argument that is evaluated in place of reading a slot.
	substitute node
}

// Compile checks and prepares a rule. An error is fault.Load and wraps a *SourceError.
func Compile(source string, scope Scope) (*Rule, error) {
	c := compiler{scope: scope, source: []rune(source)}
	c.rule.start, c.rule.uses = site{source: c.source}, make([]bool, len(scope.Names))
	if strings.TrimSpace(source) == "" {
		return nil, c.rule.start.refuse(errors.New("the rule is empty"))
	}
	tree, err := parse(c.source)
	if err != nil {
		return nil, err
	}
	c.rule.tree, c.rule.names, c.rule.functions = tree, scope.Names, scope.Functions
	if scope.Template {
		c.rule.root = c.template(tree)
	} else {
		c.rule.root = c.compile(tree)
	}
	if c.err != nil {
		return nil, c.err
	}
	return &c.rule, nil
}

func parse(source []rune) (ast.Node, error) {
	tree, err := parser.ParseWithConfig(string(source), &conf.Config{MaxNodes: maxParts})
	if err != nil {
		return nil, syntaxError(source, err)
	}
	return tree.Node, nil
}

func syntaxError(source []rune, err error) error {
	syntax, ok := errors.AsType[*file.Error](err)
	if !ok {
		return site{source: source}.refuse(err)
	}
	message, hint := syntax.Message, ""
	switch {
	case strings.Contains(message, "maximum allowed nodes"):
		return site{source: source}.refuse(errParts)
	case strings.Contains(message, `Operator(":")`):
		hint = "inside map and its kin, put an object in parentheses: map(items, ({id: .id}))"
	case strings.Contains(message, `Operator("=")`):
		hint = "compare with =="
	case strings.Contains(message, `Operator("#")`):
		hint = "a comment in a rule starts with //"
	case strings.Contains(message, "U+201"):
		hint = `use straight quotes: "text"`
	case strings.Contains(message, "integer literal"):
		hint = `write a long number as number("12345678901234567890")`
	case strings.Contains(message, "unexpected token String("):
		// The text may be a command string with a password in it.
		message, hint = "unexpected text in quotes", "put + or a comma before it"
	case strings.Contains(message, "unexpected token EOF"):
		message, hint = "the rule ends too soon", "look for a bracket that is not closed"
	}
	return site{source: source, at: syntax.From}.refuse(hinted(hint, "%s", message))
}

func (c *compiler) site(n ast.Node) site { return site{c.source, n.Location().From, c.in} }

func (c *compiler) refuse(n ast.Node, err error) node {
	switch {
	case c.err != nil:
	case c.checking != nil:
		line, column, _ := c.site(n).position()
		c.err = fault.New(fault.Load, "%s: in the function %s: %w", c.checking.locate(line, column), c.checking.name, err)
	default:
		c.err = c.site(n).refuse(err)
	}
	return nil
}

func (c *compiler) translate(n ast.Node) node {
	c.parts++
	if c.parts > maxParts || c.err != nil {
		return c.refuse(n, errParts)
	}
	switch n := n.(type) {
	case *ast.NilNode:
		return constant(value{})
	case *ast.BoolNode:
		return constant(record.NewBool(n.Value))
	case *ast.IntegerNode:
		return c.integerLiteral(n)
	case *ast.FloatNode:
		return c.decimalLiteral(n)
	case *ast.StringNode:
		return constant(record.NewText(n.Value))
	case *ast.BytesNode:
		return constant(record.NewBinary(string(n.Value)))
	case *ast.ArrayNode:
		return c.list(n)
	case *ast.MapNode:
		return c.object(n)
	case *ast.IdentifierNode:
		return c.variable(n, n.Value)
	case *ast.PointerNode:
		return c.variable(n, "#"+n.Name)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.SequenceNode:
		return c.sequence(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ChainNode:
		return chain(c.compile(n.Node))
	case *ast.MemberNode:
		return c.member(n, n.Optional)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.BuiltinNode:
		return c.call(n, n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(n, name.Value, n.Arguments)
		}
		return c.method(n)
	}
	return c.refuse(n, errors.New("rules do not have this kind of expression"))
}

func (c *compiler) compileAll(trees []ast.Node) []node {
	nodes := make([]node, len(trees))
	for i, tree := range trees {
		nodes[i] = c.compile(tree)
	}
	return nodes
}

func constant(v value) node {
	return func(*State) (value, error) { return v, nil }
}

// bind declares a local variable, until c.bound is cut back.
func (c *compiler) bind(name string) int {
	c.bound = append(c.bound, binding{name: name, slot: c.rule.locals})
	c.rule.locals++
	return c.rule.locals - 1
}

func (c *compiler) binding(name string) (binding, bool) {
	for _, b := range slices.Backward(c.bound) {
		if b.name == name {
			return b, true
		}
	}
	return binding{}, false
}

func (c *compiler) variable(n ast.Node, name string) node {
	if b, ok := c.binding(name); ok {
		if b.substitute != nil {
			return b.substitute
		}
		slot := b.slot
		return func(s *State) (value, error) { return s.locals[slot], nil }
	}
	if i := slices.Index(c.scope.Names, name); i >= 0 {
		c.rule.uses[i] = true
		return func(s *State) (value, error) { return s.Vars[i], nil }
	}
	if name == "trigger" && c.scope.Trigger != nil && c.checking == nil {
		c.scope.Trigger()
		return func(s *State) (value, error) { return s.Trigger, nil }
	}
	err := fmt.Errorf("unknown name %s", name)
	if name == "null" {
		return c.refuse(n, fault.Hint(err, "write nil"))
	}
	names := slices.Clone(c.scope.Names)
	for _, b := range c.bound {
		names = append(names, b.name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	hint := "put text in quotes"
	if c.checking != nil {
		hint = "a function sees only its arguments; " + hint
	} else if len(names) > 0 {
		hint = "this rule can use " + strings.Join(names, ", ") + "; " + hint
	}
	return c.refuse(n, suggest.Hint(err, name, names, hint))
}

func (c *compiler) let(n *ast.VariableDeclaratorNode) node {
	if _, taken := c.binding(n.Name); taken || slices.Contains(c.scope.Names, n.Name) {
		return c.refuse(n, hinted("choose another name", "the name %s is already in use", n.Name))
	}
	bound, outer := c.compile(n.Value), len(c.bound)
	slot := c.bind(n.Name)
	c.bound[outer].literal, _ = n.Value.(*ast.StringNode)
	body := c.compile(n.Expr)
	c.bound = c.bound[:outer]
	return func(s *State) (v value, err error) {
		if s.locals[slot], err = bound(s); err != nil {
			return v, err
		}
		v, err = body(s)
		s.locals[slot] = value{}
		return v, err
	}
}

func (c *compiler) sequence(n *ast.SequenceNode) node {
	steps := c.compileAll(n.Nodes)
	return func(s *State) (last value, err error) {
		for _, step := range steps {
			if last, err = step(s); err != nil {
				break
			}
		}
		return last, err
	}
}

func (c *compiler) conditional(n *ast.ConditionalNode) node {
	test, yes, no := c.condition(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2)
	return func(s *State) (value, error) {
		holds, err := test(s)
		switch {
		case err != nil:
			return value{}, err
		case holds:
			return yes(s)
		}
		return no(s)
	}
}

func (c *compiler) condition(n ast.Node) func(*State) (bool, error) {
	operand, at := c.compile(n), c.site(n)
	return func(s *State) (bool, error) {
		v, err := operand(s)
		if err != nil || v.Kind() == record.Bool {
			return v.Bool(), err
		}
		holds, err := toBool(v)
		return holds, at.wrap(err)
	}
}

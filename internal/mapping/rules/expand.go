package rules

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// An expansion is one call of a user's function. The body is compiled anew for each call, as if it
// stood there, so that a call costs next to nothing and a rule's GETs, PUTs and quoted text are all known at load.
type expansion struct {
	*definition
	call site
	// locateRule may be nil.
	locateRule Locator
}

// inRule returns the call in the rule itself that led here.
func (e *expansion) inRule() site {
	for e.call.in != nil {
		e = e.call.in
	}
	return e.call
}

// placeOf names a site in the function, or on the way to it.
func (e *expansion) placeOf(s site) string {
	line, column, _ := s.position()
	switch {
	case s.in != nil:
		return fmt.Sprintf("%s in the function %s", s.in.locate(line, column), s.in.name)
	case e.locateRule != nil:
		return e.locateRule(line, column)
	}
	return fmt.Sprintf("line %d, column %d of the rule", line, column)
}

// callers names the call, and the one in the rule if that is another.
func (e *expansion) callers() string {
	if e.call.in == nil {
		return "called at " + e.placeOf(e.call)
	}
	return fmt.Sprintf("called at %s, from %s", e.placeOf(e.call), e.placeOf(e.inRule()))
}

// A passed argument is evaluated into its slot before the body runs.
type passed struct {
	value node
	slot  int
}

// expand compiles a call of a user's function.
func (c *compiler) expand(n ast.Node, d *definition, args []ast.Node) node {
	if !c.checkCount(n, d.name, len(args), len(d.parameters), len(d.parameters)) {
		return nil
	}
	if c.checking != nil {
		return c.checkCall(n, d, args)
	}
	parameters, arguments := c.pass(d, args)
	body := c.body(n, d, parameters)
	for _, argument := range slices.Backward(arguments) {
		body = argument.before(body)
	}
	return body
}

// before returns a node that fills the slot, and then runs the rest.
func (p passed) before(rest node) node {
	evaluate, slot := p.value, p.slot
	return func(s *State) (v value, err error) {
		local := &s.locals[slot]
		if *local, err = evaluate(s); err != nil {
			return v, err
		}
		v, err = rest(s)
		*local = value{}
		return v, err
	}
}

// pass binds each parameter as a let would: only text in quotes counts as the author's own.
// An argument that is a local variable already keeps its slot.
func (c *compiler) pass(d *definition, args []ast.Node) (parameters []binding, arguments []passed) {
	substitutes := substitutable(d, args)
	for i, arg := range args {
		compiled := c.compile(arg)
		local, isLocal := c.local(arg)
		parameter := binding{name: d.parameters[i], literal: local.literal}
		if text, quoted := arg.(*ast.StringNode); quoted {
			parameter.literal = text
		}
		switch {
		case isLocal && local.substitute == nil:
			parameter.slot = local.slot
		case substitutes[i] && c.scope.Observer == nil: // a trace shows each argument
			parameter.substitute = compiled
		default:
			parameter.slot = c.rule.locals
			c.rule.locals++
			arguments = append(arguments, passed{compiled, parameter.slot})
		}
		parameters = append(parameters, parameter)
	}
	return parameters, arguments
}

func (c *compiler) local(n ast.Node) (binding, bool) {
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return c.binding(n.Value)
	case *ast.PointerNode:
		return c.binding("#" + n.Name)
	}
	return binding{}, false
}

// body compiles a function, which sees nothing but its parameters.
func (c *compiler) body(call ast.Node, d *definition, parameters []binding) node {
	source, in, bound, names := c.source, c.in, c.bound, c.scope.Names
	c.in = &expansion{definition: d, call: c.site(call), locateRule: c.scope.Locate}
	c.source, c.bound, c.scope.Names = d.source, parameters, nil
	body := c.compile(d.tree)
	c.source, c.in, c.bound, c.scope.Names = source, in, bound, names
	return body
}

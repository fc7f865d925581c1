package rules

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// Most arguments are paths, and many are read just once. Such an argument can be evaluated where the body
// reads it, which saves the whole cost of the call. A burst then succeeds or fails as it would have otherwise.

// substitutable reports, for each argument, whether it may take the place of its parameter.
func substitutable(d *definition, args []ast.Node) []bool {
	if d.effects || slices.ContainsFunc(args, func(arg ast.Node) bool { return !isPlain(arg) }) {
		return make([]bool, len(args))
	}
	return d.readOnce
}

// isPlain reports whether n is a literal or a path, which does nothing but give its value or fail.
func isPlain(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.NilNode, *ast.BoolNode, *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.IdentifierNode, *ast.PointerNode:
		return true
	case *ast.ChainNode:
		return isPlain(n.Node)
	case *ast.MemberNode:
		return isPlain(n.Node) && isPlain(n.Property)
	}
	return false
}

// A study counts the names in a function's body.
type study struct {
	functions *Functions
	mentions  map[string]int
	certain   map[string]bool // read whenever the body succeeds, and not in a loop
}

// study sets d.readOnce and d.effects. The functions that d calls have been studied already.
func (f *Functions) study(d *definition) {
	s := &study{functions: f, mentions: map[string]int{}, certain: map[string]bool{}}
	ast.Walk(&d.tree, s)
	s.noteCertain(d.tree)
	for _, parameter := range d.parameters {
		d.readOnce = append(d.readOnce, s.mentions[parameter] == 1 && s.certain[parameter])
	}
	for name := range s.mentions {
		called := f.find(name)
		if name == "GET" || isQuery(name) || name == "VALID" || name == "FAIL" || called != nil && called.effects {
			d.effects = true
		}
	}
}

// Visit implements ast.Visitor.
func (s *study) Visit(n *ast.Node) {
	switch n := (*n).(type) {
	case *ast.IdentifierNode:
		s.mentions[n.Value]++
	case *ast.BuiltinNode:
		s.mentions[n.Name]++
	}
}

// noteCertain may miss a name, which only costs time.
func (s *study) noteCertain(nodes ...ast.Node) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *ast.IdentifierNode:
			s.certain[n.Value] = true
		case *ast.UnaryNode:
			s.noteCertain(n.Node)
		case *ast.BinaryNode:
			s.noteCertain(n.Left)
			if _, evaluatesBoth := operators[n.Operator]; evaluatesBoth {
				s.noteCertain(n.Right)
			}
		case *ast.ConditionalNode:
			s.noteCertain(n.Cond)
		case *ast.VariableDeclaratorNode:
			s.noteCertain(n.Value, n.Expr)
		case *ast.ChainNode:
			s.noteCertain(n.Node)
		case *ast.MemberNode:
			s.noteCertain(n.Node)
		case *ast.ArrayNode:
			s.noteCertain(n.Nodes...)
		case *ast.MapNode:
			s.noteCertain(n.Pairs...)
		case *ast.PairNode:
			s.noteCertain(n.Value)
		case *ast.BuiltinNode:
			s.noteArguments(n.Name, n.Arguments)
		case *ast.CallNode:
			if name, ok := n.Callee.(*ast.IdentifierNode); ok {
				s.noteArguments(name.Value, n.Arguments)
			}
		}
	}
}

func (s *study) noteArguments(name string, args []ast.Node) {
	_, builtIn := functions[name]
	if _, isLoop := loops[name]; isLoop {
		s.noteCertain(args[0])
	} else if builtIn || s.functions.find(name) != nil {
		s.noteCertain(args...)
	}
}

package rules

import (
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// Path is a chain of names that a rule reads from one of its variables, such as
// order.value.id. A list is passed through, so .qty in sum(order.lines, .qty) is order.lines.qty.
type Path struct {
	Variable int // its position in Scope.Names
	Names    []string
	// Guarded says that the rule may do without it: it stands behind ?., before ??, or under a condition.
	Guarded bool
}

// Paths returns the paths that the rule spells out. Each comes after the shorter ones that it begins with.
func (r *Rule) Paths() []Path {
	var found []Path
	known := map[string]*Path{}
	for i, name := range r.names {
		known[name] = &Path{Variable: i}
	}
	pathFinder{found: &found, known: known, functions: r.functions}.visit(r.tree)
	return found
}

// pathFinder is the state at one place in a rule's tree.
type pathFinder struct {
	found     *[]Path
	known     map[string]*Path // by variable; nil for one that holds a computed value
	guarded   bool
	functions *Functions
}

func (f pathFinder) guard() pathFinder {
	f.guarded = true
	return f
}

func (f pathFinder) with(name string, path *Path) pathFinder {
	f.known = maps.Clone(f.known)
	f.known[name] = path
	return f
}

// visit notes the paths in n, and returns the one that n itself stands for, if any.
func (f pathFinder) visit(n ast.Node) *Path {
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return f.known[n.Value]
	case *ast.PointerNode:
		return f.known["#"+n.Name]
	case *ast.ChainNode:
		return f.visit(n.Node)
	case *ast.MemberNode:
		return f.member(n)
	case *ast.VariableDeclaratorNode:
		return f.with(n.Name, f.visit(n.Value)).visit(n.Expr)
	case *ast.ConditionalNode:
		f.visit(n.Cond)
		f.guard().visitAll(n.Exp1, n.Exp2)
	case *ast.BinaryNode:
		f.binary(n)
	case *ast.BuiltinNode:
		return f.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return f.call(name.Value, n.Arguments)
		}
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			f.visit(method.Node)
			f.visitAll(n.Arguments...)
		}
	case *ast.UnaryNode:
		f.visit(n.Node)
	case *ast.SliceNode:
		f.visitAll(n.Node, n.From, n.To)
	case *ast.PairNode:
		f.visitAll(n.Key, n.Value)
	case *ast.MapNode:
		f.visitAll(n.Pairs...)
	case *ast.ArrayNode:
		f.visitAll(n.Nodes...)
	case *ast.SequenceNode:
		f.visitAll(n.Nodes...)
	}
	return nil
}

func (f pathFinder) visitAll(nodes ...ast.Node) {
	for _, n := range nodes {
		f.visit(n)
	}
}

func (f pathFinder) member(n *ast.MemberNode) *Path {
	base := f.visit(n.Node)
	switch property := n.Property.(type) {
	case *ast.IntegerNode:
		return base
	case *ast.StringNode:
		if base == nil {
			return nil
		}
		path := Path{Variable: base.Variable, Names: append(slices.Clone(base.Names), property.Value), Guarded: f.guarded || n.Optional}
		*f.found = append(*f.found, path)
		return &path
	}
	f.visit(n.Property)
	return nil
}

func (f pathFinder) binary(n *ast.BinaryNode) {
	switch n.Operator {
	case "??":
		f.guard().visitAll(n.Left, n.Right)
	case "and", "&&", "or", "||":
		f.visit(n.Left)
		f.guard().visit(n.Right)
	default:
		f.visitAll(n.Left, n.Right)
	}
}

func (f pathFinder) call(name string, arguments []ast.Node) *Path {
	if d := f.functions.find(name); d != nil {
		return f.expand(d, arguments)
	}
	if name == "VALID" {
		f = f.guard()
	}
	var list *Path
	for i, argument := range arguments {
		if body, ok := argument.(*ast.PredicateNode); ok {
			f.with("#", list).visit(body.Node)
			continue
		}
		path := f.visit(argument)
		if i == 0 {
			list = path
		}
	}
	return nil
}

// expand follows the arguments into a user's function.
func (f pathFinder) expand(d *definition, arguments []ast.Node) *Path {
	parameters := map[string]*Path{}
	for i, argument := range arguments {
		parameters[d.parameters[i]] = f.visit(argument)
	}
	f.known = parameters
	return f.visit(d.tree)
}

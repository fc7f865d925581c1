package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/format/record"
)

// mostNames bounds the fields that are remembered for a suggestion, and shownNames those that are listed.
const (
	mostNames  = 1000
	shownNames = 8
)

// readLog notes which paths the data has had. It follows the evaluation and not the tree, so it
// sees through lets, loops, look-ups and functions, and passes over a branch that is not taken.
type readLog struct {
	byPath map[string]*pathReads
	order  []*pathReads
}

type pathReads struct {
	path, field string
	met, missed bool
	others      []string // the fields that stood where it was missed
}

func (l *readLog) of(key, path, field string) *pathReads {
	if l.byPath == nil {
		l.byPath = map[string]*pathReads{}
	}
	if l.byPath[key] == nil {
		l.byPath[key] = &pathReads{path: path, field: field}
		l.order = append(l.order, l.byPath[key])
	}
	return l.byPath[key]
}

func (r *pathReads) miss(in value) {
	r.missed = true
	for _, field := range in.Fields() {
		if len(r.others) < mostNames && !slices.Contains(r.others, field.Name) {
			r.others = append(r.others, strings.Clone(field.Name))
		}
	}
}

// Unmet returns a warning for each path that a rule has read without a guard, and never found.
func (o *Observer) Unmet() (warnings []string) {
	for _, r := range o.reads.order {
		if r.met || !r.missed {
			continue
		}
		text := fmt.Sprintf("a rule reads %s, which no input had; %s", r.path, r.advice())
		if !slices.Contains(warnings, text) {
			warnings = append(warnings, text)
		}
	}
	return warnings
}

func (r *pathReads) advice() string {
	const guard = "write ?? nil after it if it may be missing"
	if nearest := suggest.Nearest(r.field, r.others); len(nearest) > 0 {
		return "did you mean " + strings.Join(nearest, " or ") + "?"
	}
	switch {
	case len(r.others) == 0:
		return guard
	case len(r.others) > shownNames:
		return fmt.Sprintf("the fields there are %s and more; %s", strings.Join(r.others[:shownNames], ", "), guard)
	}
	return fmt.Sprintf("the fields there are %s; %s", strings.Join(r.others, ", "), guard)
}

// observedField compiles one name of a path, and notes whether the data has it.
func (c *compiler) observedField(n *ast.MemberNode) node {
	c.parts++
	o, at, name := c.scope.Observer, c.site(n), n.Property.(*ast.StringNode).Value
	base, lenient := c.receiver(n.Node, n.Optional), n.Optional && !guardsEntry(n)
	guarded := n.Optional || c.hooks.guarded[n]
	path, root := spell(n)
	key := path
	if !slices.Contains(c.scope.Names, root) {
		key = fmt.Sprint(path, at.at, string(at.source)) // elsewhere the same words may mean other data
	}
	reads := o.reads.of(key, path, name)
	return func(s *State) (value, error) {
		from, err := base(s)
		if err != nil {
			return value{}, err
		}
		v, err := s.field(from, name, lenient)
		if err != nil || from.Kind() == record.Table {
			return v, at.wrap(err)
		}
		switch _, matches := s.find(from, name); {
		case matches > 0:
			reads.met = true
		case guarded || reads.met:
		case o.touched:
			reads.miss(value{}) // the fields may be part of a secret
		default:
			reads.miss(from)
		}
		return v, nil
	}
}

// spell writes a path, without what is computed in it, and returns the name that it starts from.
func spell(n ast.Node) (path, root string) {
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return n.Value, n.Value
	case *ast.PointerNode:
		return "#" + n.Name, ""
	case *ast.ChainNode:
		return spell(n.Node)
	case *ast.MemberNode:
		path, root = spell(n.Node)
		name, named := n.Property.(*ast.StringNode)
		switch {
		case !named:
			return path + "[...]", root
		case !namePattern().MatchString(name.Value):
			return fmt.Sprintf("%s[%q]", path, name.Value), root
		}
		return strings.TrimSuffix(path, "#") + "." + name.Value, root
	}
	return "(...)", ""
}

// guards finds the paths whose absence a rule allows for: those before ?? or ?.,
// those that it compares with nil, and those in the first argument of VALID.
type guards struct {
	surveyed, guarded map[ast.Node]bool
	names             map[string]bool // of the lets that are used in such a way
}

// survey looks through a tree, unless that is part of one which it has seen.
func (g *guards) survey(n ast.Node) {
	if g.surveyed == nil {
		*g = guards{surveyed: map[ast.Node]bool{}, guarded: map[ast.Node]bool{}, names: map[string]bool{}}
	}
	if g.surveyed[n] {
		return
	}
	// ast.Walk would go through a shared part, as in a ?: b, once for each use.
	g.surveyed[n] = true
	for _, part := range partsOf(n) {
		if part != nil {
			g.survey(part)
		}
	}
	switch n := n.(type) {
	case *ast.MemberNode:
		if n.Optional {
			g.guard(n.Node)
		}
	case *ast.VariableDeclaratorNode:
		if g.names[n.Name] {
			g.guard(n.Value)
		}
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok && name.Value == "VALID" && len(n.Arguments) > 0 {
			g.guard(n.Arguments[0])
		}
	case *ast.BinaryNode:
		_, leftNil := n.Left.(*ast.NilNode)
		_, rightNil := n.Right.(*ast.NilNode)
		if n.Operator == "??" || rightNil {
			g.guard(n.Left)
		}
		if leftNil {
			g.guard(n.Right)
		}
	}
}

func (g *guards) guard(n ast.Node) {
	if n == nil || g.guarded[n] {
		return
	}
	g.guarded[n] = true
	if name, ok := n.(*ast.IdentifierNode); ok {
		g.names[name.Value] = true
	}
	if member, ok := n.(*ast.MemberNode); ok {
		g.guard(member.Node) // but not the key in table[key]
		return
	}
	for _, part := range partsOf(n) {
		g.guard(part)
	}
}

// partsOf returns the nodes right below n, of which some may be nil.
func partsOf(n ast.Node) []ast.Node {
	switch n := n.(type) {
	case *ast.ChainNode:
		return []ast.Node{n.Node}
	case *ast.UnaryNode:
		return []ast.Node{n.Node}
	case *ast.PredicateNode:
		return []ast.Node{n.Node}
	case *ast.MemberNode:
		return []ast.Node{n.Node, n.Property}
	case *ast.SliceNode:
		return []ast.Node{n.Node, n.From, n.To}
	case *ast.BinaryNode:
		return []ast.Node{n.Left, n.Right}
	case *ast.PairNode:
		return []ast.Node{n.Key, n.Value}
	case *ast.VariableDeclaratorNode:
		return []ast.Node{n.Value, n.Expr}
	case *ast.ConditionalNode:
		return []ast.Node{n.Cond, n.Exp1, n.Exp2}
	case *ast.CallNode:
		return append([]ast.Node{n.Callee}, n.Arguments...)
	case *ast.BuiltinNode:
		return n.Arguments
	case *ast.MapNode:
		return n.Pairs
	case *ast.ArrayNode:
		return n.Nodes
	case *ast.SequenceNode:
		return n.Nodes
	}
	return nil
}

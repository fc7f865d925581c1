package rules

import "github.com/expr-lang/expr/ast"

// MayRead reports whether the rule uses the scope's name at position i for anything but picking another field than this one.
func (r *Rule) MayRead(i int, field string) bool {
	if !r.Uses(i) {
		return false
	}
	counter, tree := readCounter{name: r.names[i], field: field}, r.tree
	ast.Walk(&tree, &counter)
	return counter.mentions > counter.otherFields
}

type readCounter struct {
	name, field           string
	mentions, otherFields int
}

// Visit implements ast.Visitor.
func (c *readCounter) Visit(node *ast.Node) {
	if c.isName(*node) {
		c.mentions++
	}
	if member, ok := (*node).(*ast.MemberNode); ok && c.isName(member.Node) {
		if picked, named := member.Property.(*ast.StringNode); named && picked.Value != c.field {
			c.otherFields++
		}
	}
}

func (c *readCounter) isName(n ast.Node) bool {
	identifier, ok := n.(*ast.IdentifierNode)
	return ok && identifier.Value == c.name
}

package rules

import (
	"strings"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/format/record"
)

// template compiles a rule under Scope.Template. Each branch of a condition is a template of its own.
func (c *compiler) template(n ast.Node) node {
	if choice, ok := n.(*ast.ConditionalNode); ok {
		return c.chooseTemplate(choice)
	}
	cmd, literals := c.cut(n)
	if !strings.HasPrefix(literals[0], "/") && !strings.HasPrefix(literals[0], "?") {
		return c.refuse(n, hinted(`begin with / in quotes, and add values with +, as in "/orders/" + order.key`,
			"a path must begin with text of the map's own, or a message could choose it"))
	}
	return func(s *State) (value, error) {
		holes, err := cmd.fill(s)
		if err != nil {
			return value{}, err
		}
		pieces := []value{record.NewText(literals[0])}
		for i, hole := range holes {
			pieces = append(pieces, record.NewText(hole), record.NewText(literals[i+1]))
		}
		return record.NewList(pieces), nil
	}
}

func (c *compiler) chooseTemplate(n *ast.ConditionalNode) node {
	isFirst := c.compile(&ast.ConditionalNode{Cond: n.Cond, Exp1: &ast.BoolNode{Value: true}, Exp2: &ast.BoolNode{}})
	first, second := c.template(n.Exp1), c.template(n.Exp2)
	return func(s *State) (value, error) {
		chosen, err := isFirst(s)
		switch {
		case err != nil:
			return value{}, err
		case chosen.Bool():
			return first(s)
		}
		return second(s)
	}
}

// cut compiles the computed values in a sum of texts, and returns the author's text around them.
func (c *compiler) cut(text ast.Node) (cmd command, literals []string) {
	literals = []string{""}
	for _, piece := range c.pieces(nil, text) {
		if literal, ok := c.literal(piece); ok {
			literals[len(literals)-1] += literal
			continue
		}
		literals = append(literals, "")
		cmd.holes, cmd.sites = append(cmd.holes, c.compile(piece)), append(cmd.sites, c.site(piece))
	}
	return cmd, literals
}

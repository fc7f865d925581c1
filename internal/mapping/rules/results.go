package rules

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// maxResults bounds the combinations of a rule's branches.
const maxResults = 256

// Results returns patterns that between them match any text that the rule can give. In each,
// a * stands for what only a message can tell. Resource gives the value of resource(name).
func (r *Rule) Results(resource func(name string) string) []string {
	return results(r.tree, resource)
}

func results(n ast.Node, resource func(string) string) []string {
	switch n := n.(type) {
	case *ast.NilNode:
		return nil
	case *ast.StringNode:
		return []string{n.Value}
	case *ast.VariableDeclaratorNode:
		return results(n.Expr, resource)
	case *ast.ConditionalNode:
		return slices.Concat(results(n.Exp1, resource), results(n.Exp2, resource))
	case *ast.BinaryNode:
		switch n.Operator {
		case "??":
			return slices.Concat(results(n.Left, resource), results(n.Right, resource))
		case "+":
			return joinResults(results(n.Left, resource), results(n.Right, resource))
		}
	case *ast.CallNode:
		callee, _ := n.Callee.(*ast.IdentifierNode)
		if callee != nil && callee.Value == "resource" && len(n.Arguments) == 1 {
			if name, ok := n.Arguments[0].(*ast.StringNode); ok {
				return []string{resource(name.Value)}
			}
		}
	}
	return []string{"*"}
}

func joinResults(starts, ends []string) (joined []string) {
	if count := len(starts) * len(ends); count == 0 || count > maxResults {
		return []string{"*"}
	}
	for _, start := range starts {
		for _, end := range ends {
			joined = append(joined, strings.ReplaceAll(start+end, "**", "*"))
		}
	}
	return joined
}

package rules

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// secrecy follows secrets through rules. Searching a value for a secret's text would not
// do, since a rule may cut or encode it. In doubt, a value counts as secret.
type secrecy struct {
	// IsSecret, unless it is nil, reports whether a resource is a secret.
	IsSecret func(resource string) bool

	// touched says that what is being evaluated has used a secret.
	touched bool
	// kept says that a secret may be where a rule can fetch it: in an error, a topic, a file or the state.
	kept bool
	// results holds the cards whose rule has given a secret, and cards those of which any rule has.
	results, cards []string
}

// The functions that put something by, and those that fetch it.
var (
	keepers  = []string{"VALID", "PUT", "remember"}
	fetchers = []string{"LASTERRORMSG", "GET", "recall"}
)

// Exposes reports whether what the named card writes may hold a secret. The name "" stands for the PUT calls.
func (x *secrecy) Exposes(card string) bool { return slices.Contains(x.cards, card) }

// settle notes that one of a card's rules has ended.
func (x *secrecy) settle(card string, isResult bool) {
	if x.touched && !x.Exposes(card) {
		x.cards = append(x.cards, card)
	}
	if x.touched && isResult && !slices.Contains(x.results, card) {
		x.results = append(x.results, card)
	}
}

// HideCommands cuts text at the first option that may carry a secret.
func HideCommands(text string) string { return hideCommands(text) }

func (c *compiler) observedVariable(n *ast.IdentifierNode) node {
	o, read, let := c.scope.Observer, c.translate(n), c.hooks.secretLets[n.Value]
	return func(s *State) (value, error) {
		o.touched = o.touched || let != nil && *let || slices.Contains(o.results, n.Value)
		return read(s)
	}
}

// followSecrets wraps the calls by which a secret comes, or ceases to be one.
func (c *compiler) followSecrets(name string, args []ast.Node, call node) node {
	o := c.scope.Observer
	secret := false
	if name == "resource" && len(args) == 1 && o.IsSecret != nil {
		resource, _ := c.literal(args[0])
		secret = o.IsSecret(resource)
	}
	keeps, fetches := slices.Contains(keepers, name), slices.Contains(fetchers, name)
	return func(s *State) (value, error) {
		before := o.touched
		v, err := call(s)
		switch {
		case secret, fetches && o.kept:
			o.touched = true
		case name == "hmac" && err == nil:
			o.touched = before // a signature does not give its key away
		case keeps:
			o.kept = o.kept || o.touched
		}
		if name == "PUT" {
			o.settle("", false)
		}
		return v, err
	}
}

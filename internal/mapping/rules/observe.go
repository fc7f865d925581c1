package rules

import (
	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/format/record"
)

// Observer watches the rules of a test or a dry run. Only rules that are compiled with one have
// hooks, so others pay nothing. Such rules must be evaluated by one goroutine at a time.
type Observer struct {
	// Step, unless it is nil, hears of each step when that ends.
	Step func(Step)

	secrecy
	reads readLog
	depth int
}

// StepKind says what a Step is.
type StepKind int

// The kinds of step.
const (
	LetStep  StepKind = iota // the value of a let
	CallStep                 // a call of a user's function
	RuleStep                 // a whole rule
)

// Step is something that a rule has worked out. Its values are valid while it is being heard of.
type Step struct {
	Kind StepKind
	// Name is that of the let, of the function, or of the rule's card.
	Name string
	// Key is the card's key that holds the rule, such as when.
	Key       string
	Arguments []record.Value
	Value     record.Value
	Err       error
	// Depth counts the calls that it is inside.
	Depth int
	// Secret says that the arguments, the value and the error may give a secret away.
	Secret bool
}

func (o *Observer) report(step Step) {
	if o.Step != nil {
		step.Depth, step.Secret = o.depth, o.touched
		o.Step(step)
	}
}

// Observe has the observer hear of the rule's results. The rule stands under a key of the named card.
func (o *Observer) Observe(r *Rule, card, key string) {
	root := r.root
	r.root = func(s *State) (value, error) {
		o.touched = false
		v, err := root(s)
		o.settle(card, key == "rule")
		o.report(Step{Kind: RuleStep, Name: card, Key: key, Value: v, Err: err})
		return v, err
	}
}

// hooks is what a compiler needs to add an Observer's hooks.
type hooks struct {
	// wrappers holds what a let or a call wants around the nodes of its parts.
	wrappers map[ast.Node]func(node) node
	// secretLets tells, for each let in scope, whether its value comes from a secret.
	secretLets map[string]*bool
	guards
}

// compile turns a tree into a node, with hooks if the scope has an Observer.
func (c *compiler) compile(n ast.Node) node {
	if c.scope.Observer == nil || c.err != nil || c.parts >= maxParts {
		return c.translate(n)
	}
	if c.hooks == nil {
		c.hooks = &hooks{wrappers: map[ast.Node]func(node) node{}, secretLets: map[string]*bool{}}
	}
	c.hooks.survey(n)
	compiled := c.observed(n)
	if wrap := c.hooks.wrappers[n]; wrap != nil {
		return wrap(compiled)
	}
	return compiled
}

func (c *compiler) observed(n ast.Node) node {
	switch n := n.(type) {
	case *ast.VariableDeclaratorNode:
		return c.observedLet(n)
	case *ast.IdentifierNode:
		return c.observedVariable(n)
	case *ast.MemberNode:
		if isNamed(n) {
			return c.observedField(n)
		}
	case *ast.BuiltinNode:
		return c.observedCall(n, n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.observedCall(n, name.Value, n.Arguments)
		}
	}
	return c.translate(n)
}

func (c *compiler) observedLet(n *ast.VariableDeclaratorNode) node {
	o, secret := c.scope.Observer, new(bool)
	outer := c.hooks.secretLets[n.Name]
	defer func() { c.hooks.secretLets[n.Name] = outer }()
	c.hooks.wrappers[n.Value] = func(bound node) node {
		c.hooks.secretLets[n.Name] = secret
		return func(s *State) (value, error) {
			before := o.touched
			v, err := bound(s)
			o.report(Step{Kind: LetStep, Name: n.Name, Value: v, Err: err})
			if err == nil {
				// What follows touches the secret only if it uses the name.
				*secret = o.touched
				o.touched = before
			}
			return v, err
		}
	}
	return c.translate(n)
}

func (c *compiler) observedCall(n ast.Node, name string, args []ast.Node) node {
	d := c.scope.Functions.find(name)
	if d == nil {
		return c.followSecrets(name, args, c.translate(n))
	}
	c.hooks.survey(d.tree)
	o, values := c.scope.Observer, make([]value, len(args))
	evaluated := 0
	var locals []node // a call does not evaluate these, as it shares their slots
	for i, arg := range args {
		if i < len(d.parameters) && c.hooks.names[d.parameters[i]] {
			c.hooks.guard(arg)
		}
		_, isLocal := c.local(arg)
		c.hooks.wrappers[arg] = func(argument node) node {
			noted := func(s *State) (_ value, err error) {
				// A call among the arguments stands beside this one, and not inside it.
				o.depth--
				values[i], err = argument(s)
				o.depth++
				if err == nil {
					evaluated++
				}
				return values[i], err
			}
			if isLocal {
				locals = append(locals, noted)
			}
			return noted
		}
	}
	call := c.translate(n)
	return func(s *State) (value, error) {
		evaluated = 0
		o.depth++
		for _, local := range locals {
			_, _ = local(s) // reading a variable never fails
		}
		v, err := call(s)
		o.depth--
		if evaluated == len(values) {
			o.report(Step{Kind: CallStep, Name: name, Arguments: values, Value: v, Err: err})
		}
		return v, err
	}
}

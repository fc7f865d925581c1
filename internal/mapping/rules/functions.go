package rules

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/fault"
)

// Locator turns a line and a column of a rule or a function into a place in its file.
type Locator func(line, column int) string

// Functions holds the functions that users define. The zero value is empty.
// Define them all, and call Check before a rule uses them.
type Functions struct {
	byName map[string]*definition
	all    []*definition
	// checking holds those whose bodies are being checked. Each calls the next.
	checking []*definition
}

// A definition is one of the user's functions.
type definition struct {
	name       string
	parameters []string
	source     []rune
	tree       ast.Node
	locate     Locator
	checked    bool
	// readOnce says of each parameter whether every evaluation of the body reads it exactly once.
	readOnce []bool
	// effects says that the body may do what a later failure does not undo.
	effects bool
}

var signaturePattern = regexp.MustCompile(`^\s*([^\s()]+)\s*\(([^()]*)\)\s*$`)

// Define adds a function. Its signature is a name with its parameters, as in vat(net, country).
// A mistake in the body wraps a *SourceError.
func (f *Functions) Define(signature, body string, locate Locator) error {
	name, parameters, err := parseSignature(signature)
	if err != nil {
		return err
	}
	if earlier := f.byName[name]; earlier != nil {
		return hinted("remove or rename one of them", "the function %s is already defined at %s", name, earlier.locate(1, 1))
	}
	if strings.TrimSpace(body) == "" {
		return hinted("write nil for no value", "the function %s is empty", name)
	}
	d := &definition{name: name, parameters: parameters, source: []rune(body), locate: locate}
	if d.tree, err = parse(d.source); err != nil {
		return err
	}
	if f.byName == nil {
		f.byName = map[string]*definition{}
	}
	f.byName[name] = d
	f.all = append(f.all, d)
	return nil
}

func parseSignature(signature string) (name string, parameters []string, _ error) {
	match := signaturePattern.FindStringSubmatch(signature)
	if match == nil {
		return "", nil, fault.Hint(errors.New("a function's key is its name, with its arguments in parentheses"), "write vat(net, country): or rate():")
	}
	name = match[1]
	if err := CheckName(name); err != nil {
		return "", nil, err
	}
	if slices.Contains(functionNames(), name) {
		return "", nil, hinted("choose another name", "%s is a built-in function", name)
	}
	if strings.TrimSpace(match[2]) == "" {
		return name, nil, nil
	}
	seen := map[string]bool{}
	for parameter := range strings.SplitSeq(match[2], ",") {
		parameter = strings.TrimSpace(parameter)
		if err := CheckName(parameter); err != nil {
			return "", nil, err
		}
		if seen[parameter] {
			return "", nil, fmt.Errorf("the function %s has the argument %s twice", name, parameter)
		}
		seen[parameter] = true
		parameters = append(parameters, parameter)
	}
	return name, parameters, nil
}

func (f *Functions) find(name string) *definition {
	if f == nil {
		return nil
	}
	return f.byName[name]
}

func (f *Functions) names() []string {
	if f == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(f.byName))
}

// Check finds the mistakes in every function, also in those that no rule calls. An error is fault.Load, and gives its place.
func (f *Functions) Check() error {
	for _, d := range f.all {
		if err := f.check(d); err != nil {
			return err
		}
	}
	return nil
}

// check compiles one body by itself, and throws the result away.
func (f *Functions) check(d *definition) error {
	if d.checked {
		return nil
	}
	c := compiler{scope: Scope{Functions: f}, source: d.source, checking: d}
	for _, parameter := range d.parameters {
		c.bind(parameter)
	}
	f.checking = append(f.checking, d)
	c.compile(d.tree)
	f.checking = f.checking[:len(f.checking)-1]
	if c.err != nil {
		return c.err
	}
	d.checked = true
	f.study(d)
	return nil
}

// checkCall refuses recursion, so that every rule ends.
func (c *compiler) checkCall(n ast.Node, d *definition, args []ast.Node) node {
	f := c.scope.Functions
	if start := slices.Index(f.checking, d); start >= 0 {
		var circle []string
		for _, caller := range f.checking[start:] {
			circle = append(circle, caller.name)
		}
		return c.refuse(n, hinted("repeat a step with map or reduce", "a function cannot call itself: %s calls %s", strings.Join(circle, " calls "), d.name))
	}
	c.compileAll(args)
	if c.err == nil {
		c.err = f.check(d)
	}
	return nil
}

// needsMap holds the built-ins that can be judged only at a call, where the map and the quoted arguments are known.
var needsMap = []string{"GET", "PUT", "DBLOOKUP", "DBQUERY", "resource", "next", "remember", "recall"}

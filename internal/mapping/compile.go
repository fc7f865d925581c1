package mapping

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/rules"
)

// compileRules records its mistakes in the map's file. A rule's variables are
// the cards, inputs first.
func (m *Map) compileRules() {
	if m.observer != nil {
		m.observer.IsSecret = m.isSecret
	}
	var names []string
	for _, in := range m.Inputs {
		names = declare(names, in.Spec)
		m.compileFileCheck(in)
	}
	m.compileUnique()
	for _, out := range m.Outputs {
		seen := names
		compileAs := func(value yamlfile.Value, template bool) *rules.Rule {
			scope := m.scope(seen)
			scope.Template = template
			rule := compileIn(value, scope)
			if rule != nil {
				out.Rules = append(out.Rules, rule)
				m.observe(rule, out, value)
			}
			return rule
		}
		compile := func(value yamlfile.Value) *rules.Rule { return compileAs(value, false) }
		names = declare(names, out.Spec)
		out.When = compile(out.Fields.Get("when"))
		if !out.Acknowledges {
			out.Rule = compile(out.Fields.Get("rule").Required())
		}
		// The card's own rules see the result too, or each item of it under split.
		seen = names
		m.compileControl(out, compile)
		if compiler := kinds.Compiler(out.Entry); compiler != nil {
			compiler.Compile(compile)
		}
		if compiler, ok := out.Card.(card.TemplateCompiler); ok {
			compiler.CompileTemplate(func(value yamlfile.Value) *rules.Rule { return compileAs(value, true) })
		}
		if compiler, ok := out.Card.(card.FileCompiler); ok {
			compiler.CompileFile(compile, m.compileWith(fileVariable))
		}
		if shape := out.Traits().Shape; shape != nil && shape.Layout.Logical {
			out.Split = true
		}
	}
}

// declare adds the name that rules know a card by.
func declare(names []string, spec *card.Spec) []string {
	name, at := spec.Variable(), spec.Fields.Get("name")
	at.Check(rules.CheckName(name))
	if slices.Contains(names, name) {
		at.Fail("an earlier card is called %s too", name)
	}
	return append(names, name)
}

// scope returns what a rule of the map may refer to, with the given variables.
func (m *Map) scope(names []string) rules.Scope {
	return rules.Scope{
		Names:     slices.Clip(names),
		Prepare:   m.prepareCall,
		Resource:  m.library.resource,
		Functions: &m.library.functions,
		Observer:  m.observer,
		State:     m.State != "",
		Trigger:   func() { m.Timed = true },
	}
}

// closedScope is for a rule that depends on one variable alone: it makes no call and keeps no state. No observer watches it.
func (m *Map) closedScope(variable string) rules.Scope {
	scope := m.scope([]string{variable})
	scope.Prepare, scope.State, scope.Observer = nil, false, nil
	return scope
}

// checkReadsInput records a mistake if the rule at a key, which is to give each message's id, does not read its one variable. The rule may be nil.
func checkReadsInput(rule *rules.Rule, at yamlfile.Value, key, input string) {
	if rule != nil && !rule.Uses(0) {
		at.Check(fault.Hint(errors.New(key+" does not read the input, so it cannot tell one message from another"), "write a rule such as %s.value.id", input))
	}
}

func compileIn(value yamlfile.Value, scope rules.Scope) *rules.Rule {
	if value.Blank() {
		// Taken for absent, `key: null` would inherit a key and a bare `when:` let everything through.
		value.Check(fault.Hint(errors.New("the rule is empty"), "write nil for no value, or remove the line"))
	}
	if !value.Present() {
		return nil
	}
	scope.Locate = locator(value)
	rule, err := rules.Compile(value.Text(), scope)
	checkSource(value, err)
	return rule
}

// checkSource records a mistake in a rule or a function, at its own line and column.
func checkSource(value yamlfile.Value, err error) {
	if source, ok := errors.AsType[*rules.SourceError](err); ok {
		value, err = value.Within(source.Line, source.Column), blameYAML(value, err)
	}
	value.Check(err)
}

// resource gives a rule what %name% would give a command.
func (l *library) resource(name string) (string, error) {
	if _, defined := l.resources[name]; defined {
		return l.expander.Expand("%" + name + "%")
	}
	return "", suggest.Hint(fmt.Errorf("there is no resource %q", name), name, slices.Sorted(maps.Keys(l.resources)), "define it under resources: or with --set NAME=VALUE")
}

// blameYAML explains a rule that YAML has changed before it was compiled.
func blameYAML(value yamlfile.Value, err error) error {
	hint := fault.HintOf(err)
	if hint != "" {
		hint += "; "
	}
	switch {
	case value.EndsAtComment():
		return fault.Hint(err, `%sYAML takes " #" for the start of a comment, so put a rule that has one on its own line, after "|"`, hint)
	case value.Quoted() && !strings.ContainsAny(value.Text(), `"'([{`):
		return fault.Hint(err, `%sYAML drops the outer quotes, so text needs two pairs: '"text"'`, hint)
	}
	return err
}

// prepareCall parses the literal text of one GET or PUT.
func (m *Map) prepareCall(call rules.Call) (id int, _ error) {
	spec := &card.CallSpec{Source: m.Source, Call: call, Deck: m.Deck(false)}
	c, err := kinds.ParseCall(spec)
	if err != nil {
		return 0, err
	}
	m.Calls = append(m.Calls, card.Call{CallSpec: spec, Card: c})
	return len(m.Calls) - 1, nil
}

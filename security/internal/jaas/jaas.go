// Package jaas reads Java's login configuration, from a file or from the
// property sasl.jaas.config.
package jaas

import (
	"errors"
	"slices"
	"strings"
)

// Module is one login module with its options.
type Module struct {
	Class   string
	Options map[string]string
	Line    int
}

// Option returns the value of an option. The exact name wins over one in another letter case.
func (m Module) Option(name string) string {
	if value, ok := m.Options[name]; ok {
		return value
	}
	for key, value := range m.Options {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// Enabled reports whether an option is true.
func (m Module) Enabled(name string) bool { return strings.EqualFold(m.Option(name), "true") }

// Prefixed returns the options whose names start with prefix, without it.
func (m Module) Prefixed(prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range m.Options {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			found[name] = value
		}
	}
	return found
}

// ErrNoClient means that the text has no login module for a Kafka client.
var ErrNoClient = errors.New("there is no KafkaClient section with a login module")

const clientSection = "KafkaClient"

// ClientModules returns the modules of the KafkaClient section, or those of a
// text without sections, which is the form of sasl.jaas.config.
func ClientModules(text string) ([]Module, error) {
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	p := parser{tokens}
	var modules []Module
	if len(tokens) > 1 && tokens[1].is("{") {
		modules, err = p.sections()
	} else {
		modules, err = p.modules()
	}
	switch {
	case err != nil:
		return nil, err
	case p.peek().kind != end:
		return nil, p.expected("a login module")
	case len(modules) == 0:
		return nil, ErrNoClient
	}
	return modules, nil
}

// parser holds the tokens still to read. The last is always the end.
type parser struct{ tokens []token }

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != end {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(s string) bool {
	found := p.peek().is(s)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expected(what string) error {
	return &SyntaxError{p.peek().line, "expected " + what}
}

func (p *parser) sections() ([]Module, error) {
	var client []Module
	for p.peek().isText() {
		name := p.next()
		if !p.accept("{") {
			return nil, p.expected("{ after the section's name")
		}
		modules, err := p.modules()
		if err != nil {
			return nil, err
		}
		if !p.accept("}") {
			return nil, p.expected("}; to end the section")
		}
		p.accept(";")
		if !strings.EqualFold(name.text, clientSection) {
			continue
		}
		if client != nil {
			return nil, &SyntaxError{name.line, "a second KafkaClient section"}
		}
		client = modules
	}
	return client, nil
}

func (p *parser) modules() ([]Module, error) {
	var modules []Module
	for p.peek().isText() {
		module, err := p.module()
		if err != nil {
			return nil, err
		}
		modules = append(modules, module)
	}
	return modules, nil
}

var controlFlags = []string{"required", "requisite", "sufficient", "optional"}

func (p *parser) module() (Module, error) {
	class := p.next()
	if !slices.Contains(controlFlags, strings.ToLower(p.peek().text)) {
		return Module{}, p.expected(`"required" after the login module's class name`)
	}
	p.next()
	module := Module{Class: class.text, Options: map[string]string{}, Line: class.line}
	for p.peek().isText() {
		name := p.next()
		if !p.accept("=") {
			return Module{}, &SyntaxError{name.line, `expected name="value", or ; after the last option`}
		}
		if !p.peek().isText() {
			return Module{}, p.expected("a value in quotation marks after =")
		}
		module.Options[name.text] = p.next().text
	}
	// The last semicolon is often forgotten, and nothing else could be meant.
	if !p.accept(";") && p.peek().kind != end && !p.peek().is("}") {
		return Module{}, p.expected("; after the last option (a value with = or { needs quotation marks)")
	}
	return module, nil
}

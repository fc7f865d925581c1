package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/rules"
)

// compileRules records its mistakes in the map's file. A rule's variables are
// the cards, inputs first.
func (m *Map) compileRules() {
	var names []string
	for _, in := range m.inputs {
		names = append(names, in.variable("in", names))
	}
	for _, out := range m.outputs {
		earlier := slices.Clip(names)
		names = append(names, out.variable("out", names))
		out.when = m.compile(out.fields.Get("when"), earlier)
		out.rule = m.compile(out.fields.Get("rule").Required(), earlier)
		// The rules below see the result too, or each item of it under split.
		out.key = m.compile(out.fields.Get("key"), names)
		out.headers = m.compileHeaders(out.fields.Get("headers"), names)
		m.compileRoute(out, names)
		if out.producer != nil && out.producer.Layout.Logical {
			out.split = true
		}
	}
}

// variable returns the name that rules know the card by.
func (c *card) variable(prefix string, taken []string) string {
	name := cmp.Or(c.name, prefix+strconv.Itoa(c.number))
	at := c.fields.Get("name")
	at.Check(rules.CheckName(name))
	if slices.Contains(taken, name) {
		at.Fail("an earlier card is called %s too", name)
	}
	return name
}

func (m *Map) compileHeaders(value yamlfile.Value, names []string) []headerRule {
	if !value.Present() {
		return nil
	}
	if !value.IsMapping() {
		return []headerRule{{rule: m.compile(value, names)}}
	}
	var headers []headerRule
	for _, entry := range value.Entries() {
		if entry.Key == "" {
			entry.Value.Fail("a header needs a name")
		}
		headers = append(headers, headerRule{name: entry.Key, rule: m.compile(entry.Value.Required(), names)})
	}
	return headers
}

func (m *Map) compile(value yamlfile.Value, names []string) *rules.Rule {
	if value.Blank() {
		// Taken for absent, `key: null` would inherit a key and a bare `when:` let everything through.
		value.Check(fault.Hint(errors.New("the rule is empty"), "write nil for no value, or remove the line"))
	}
	if !value.Present() {
		return nil
	}
	rule, err := rules.Compile(value.Text(), rules.Scope{Names: slices.Clip(names), Prepare: m.prepareCall, Resource: m.resource})
	if source, ok := errors.AsType[*rules.SourceError](err); ok {
		value, err = value.Within(source.Line, source.Column), blameYAML(value, err)
	}
	value.Check(err)
	return rule
}

// resource gives a rule what %name% would give a command.
func (m *Map) resource(name string) (string, error) {
	if _, defined := m.resources[name]; defined {
		return m.resources.Expand("%" + name + "%")
	}
	return "", suggest.Hint(fmt.Errorf("there is no resource %q", name), name, slices.Sorted(maps.Keys(m.resources)), "define it under resources: or with --set NAME=VALUE")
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
func (m *Map) prepareCall(source rules.Call) (id int, err error) {
	c := &call{put: source.Put, literals: source.Literals}
	switch source.Alias {
	case "KAFKA":
		err = m.prepareKafka(c)
	case "FILE":
		c.path, err = m.parsePath(source.Literals, source.Put)
	default:
		err = fault.Hint(fmt.Errorf("there is no adapter %q", strings.ToUpper(source.Alias)), `use "KAFKA" or "FILE"`)
	}
	if err != nil {
		return 0, err
	}
	m.calls = append(m.calls, c)
	return len(m.calls) - 1, nil
}

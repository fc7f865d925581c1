package card

import (
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

// HeaderRule gives one header's value or, without a Name, an object of headers.
type HeaderRule struct {
	Name string
	Rule *rules.Rule
}

// CompileHeaders reads an output's key headers.
func CompileHeaders(value yamlfile.Value, compile CompileFunc) (headers []HeaderRule) {
	if !value.Present() {
		return nil
	}
	if !value.IsMapping() {
		return []HeaderRule{{Rule: compile(value)}}
	}
	for _, entry := range value.Entries() {
		if entry.Key == "" {
			entry.Value.Fail("a header needs a name")
		}
		headers = append(headers, HeaderRule{Name: entry.Key, Rule: compile(entry.Value.Required())})
	}
	return headers
}

// Each evaluates the rule, and visits the headers that it gives. For nil it gives none.
func (h HeaderRule) Each(s *rules.State, visit func(name string, v record.Value) error) error {
	v, err := h.Rule.Eval(s)
	switch {
	case err != nil || v.IsNil():
		return err
	case h.Name != "":
		return visit(h.Name, v)
	case v.Kind() != record.Object:
		return fault.Hint(fault.New(fault.BadOutput, "the rule gave %s", v.Kind()), "it must give an object with a field for each header")
	}
	for _, field := range v.AllFields() {
		if err := visit(field.Name, field.Value); err != nil {
			return err
		}
	}
	return nil
}

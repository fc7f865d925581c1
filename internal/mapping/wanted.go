package mapping

import (
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/mapping/rules"
)

// WantedFields returns the fields that the rules read from a record of input 1.
func (m *Map) WantedFields() (wanted format.Wanted) {
	add := func(rule *rules.Rule, conditional bool) {
		for _, path := range rule.Paths() {
			if path.Variable != 0 || len(path.Names) != 2 || path.Names[0] != "value" {
				continue
			}
			if path.Guarded || conditional {
				wanted.Optional = append(wanted.Optional, path.Names[1])
			} else {
				wanted.Needed = append(wanted.Needed, path.Names[1])
			}
		}
	}
	if unique := m.First().Unique; unique != nil {
		add(unique.By, false)
	}
	for _, out := range m.Outputs {
		for _, rule := range out.Rules {
			add(rule, out.When != nil && rule != out.When)
		}
	}
	return wanted
}

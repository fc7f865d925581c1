package mapping

import (
	"slices"

	"kafka-adapter/internal/format"
	"kafka-adapter/internal/mapping/rules"
)

// wantedFields returns the fields that the rules read from a record of input 1.
func (m *Map) wantedFields() (wanted format.Wanted) {
	for _, out := range m.outputs {
		for _, rule := range out.allRules() {
			for _, path := range rule.Paths() {
				if path.Variable != 0 || len(path.Names) != 2 || path.Names[0] != "value" {
					continue
				}
				if path.Guarded || out.when != nil && rule != out.when {
					wanted.Optional = append(wanted.Optional, path.Names[1])
				} else {
					wanted.Needed = append(wanted.Needed, path.Names[1])
				}
			}
		}
	}
	return wanted
}

// allRules returns the rules that the card has.
func (out *output) allRules() []*rules.Rule {
	all := []*rules.Rule{out.when, out.rule, out.key, out.topic, out.timestamp}
	for _, h := range out.headers {
		all = append(all, h.rule)
	}
	return slices.DeleteFunc(all, func(rule *rules.Rule) bool { return rule == nil })
}

// checkRowless refuses a file that has ended without a record, unless it is empty or only a good header.
func checkRowless(reader format.Reader, wanted format.Wanted) error {
	if headed, ok := reader.(format.Headed); ok {
		return headed.CheckHeader(wanted)
	}
	return nil
}

package maptest

import (
	"math"
	"slices"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/rules"
)

func outputNamed(m *mapping.Map, name string) *mapping.OutputCard {
	i := slices.IndexFunc(m.Outputs, func(out *mapping.OutputCard) bool { return out.Variable() == name })
	if i < 0 {
		return nil
	}
	return m.Outputs[i]
}

// onlyComputes reports whether name is an output that is written nowhere, and not also a topic or a file that a PUT names.
func onlyComputes(m *mapping.Map, name string) bool {
	out := outputNamed(m, name)
	return out != nil && out.Card == nil && out.Rule != nil && !mayWrite(m, name)
}

// readComputed reads what such an output should give.
func readComputed(value yamlfile.Value, name string) record.Value {
	var results []record.Value
	for _, item := range listOfMessages(value) {
		fields := messageFields(item)
		if slices.ContainsFunc(fields, func(f record.Field) bool { return f.Name != "value" }) {
			item.Fail("%s only computes, so its results have only a value", name)
		}
		results = append(results, record.NewObject(fields))
	}
	return record.NewList(results)
}

// collect returns where the results of the named outputs gather as the map runs. As on any card, nil is no result.
func collect(m *mapping.Map, observer *rules.Observer, names []string) map[string][]record.Value {
	results := map[string][]record.Value{}
	for _, name := range names {
		results[name] = nil
	}
	observer.Step = func(step rules.Step) {
		if step.Kind != rules.RuleStep || step.Key != "rule" || !slices.Contains(names, step.Name) {
			return
		}
		result, _, _ := step.Value.Detach(math.MaxInt)
		items := []record.Value{result}
		if outputNamed(m, step.Name).Split && result.Kind() == record.List {
			items = result.Items()
		}
		for _, item := range items {
			if !item.IsNil() {
				results[step.Name] = append(results[step.Name], object("value", item))
			}
		}
	}
	return results
}

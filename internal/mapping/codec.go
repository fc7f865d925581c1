package mapping

import (
	"sync"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

// CompileConditions compiles the rules that a codec's keys hold, with the functions and resources of a scope.
// They can neither call nor keep state, since a record may be read more than once.
func CompileConditions(codec format.Codec, shared rules.Scope) {
	conditional, ok := codec.(format.Conditional)
	if !ok {
		return
	}
	conditional.CompileConditions(func(source yamlfile.Value, names []string) format.Condition {
		rule := compileIn(source, rules.Scope{Names: names, Resource: shared.Resource, Functions: shared.Functions})
		if rule == nil {
			return nil
		}
		return &condition{Rule: rule}
	})
}

type condition struct {
	*rules.Rule
	states sync.Pool
}

func (c *condition) Test(variables []record.Value) (bool, error) {
	state, ok := c.states.Get().(*rules.State)
	if !ok {
		state = new(rules.State)
	}
	defer c.states.Put(state)
	state.Reset()
	state.Vars = variables
	return c.Rule.Test(state)
}

// Layouts returns the lines in which the cards' formats describe their records.
func (m *Map) Layouts() (lines []string) {
	for _, e := range m.Deck(false).Entries() {
		if describer, ok := Unchecked(e.Codec).(format.Describer); ok {
			described := describer.Describe()
			lines = append(lines, e.String()+": "+described[0])
			lines = append(lines, described[1:]...)
		}
	}
	return lines
}

package mapping

import (
	"errors"
	"regexp"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/mapping/rules"
)

// UniqueKeys are the keys under unique.
var UniqueKeys = []string{"by", "for"}

// Unique says which messages or records of input 1 are passed over: those whose By was seen within For.
type Unique struct {
	By  *rules.Rule
	For time.Duration
}

// stateName leaves room for a suffix within a topic's name.
var stateName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,199}$`)
})

func (m *Map) readState(value yamlfile.Value) {
	if !value.Present() && !value.Blank() {
		return
	}
	name, err := m.Resources.Expand(value.Text())
	switch {
	case err != nil:
		value.Check(err)
	case m.Logic != ByRules:
		value.Fail("state belongs to a map with rules")
	case !stateName().MatchString(name):
		value.Check(fault.Hint(errors.New("state needs a name that a topic can have"),
			"use up to 200 letters, digits, points, hyphens and underscores, and begin with a letter or a digit"))
	}
	m.State = name
}

// compileUnique reads the key unique of the inputs.
func (m *Map) compileUnique() {
	for _, in := range m.Inputs {
		value := in.Fields.Get("unique")
		switch {
		case !value.Present() && !value.Blank():
		case in.Number > 1:
			value.Fail("unique belongs to input 1; a look-up table has index")
		case m.State == "":
			value.Check(fault.Hint(errors.New("unique needs the map's state"), "add state: NAME at the top of the map"))
		default:
			in.Unique = m.readUnique(value.Required().Fields(UniqueKeys...), in.Variable())
		}
	}
}

func (m *Map) readUnique(f yamlfile.Fields, input string) *Unique {
	scope := m.closedScope(input)
	scope.Observer = m.observer
	unique := &Unique{By: compileIn(f.Get("by").Required(), scope), For: f.Get("for").Required().Duration(0)}
	if unique.For <= 0 {
		f.Get("for").Fail("for must be above 0, such as 30d")
	}
	checkReadsInput(unique.By, f.Get("by"), "by", input)
	return unique
}

// counts reports whether some rule calls next, or some output counts its control numbers.
func (m *Map) counts() bool {
	return slices.ContainsFunc(m.Outputs, func(out *OutputCard) bool {
		return format.Counts(out.Codec) || slices.ContainsFunc(out.Rules, (*rules.Rule).Counts)
	})
}

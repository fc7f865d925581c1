package mapping

import (
	"errors"
	"fmt"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
)

// compileControl reads where an output gets its control numbers, if its format has any. It also readies one that takes replies.
func (m *Map) compileControl(out *OutputCard, compile card.CompileFunc) {
	numbered, ok := out.Codec.(format.Numbered)
	if !ok {
		return
	}
	if answerer, ok := m.First().Codec.(format.Answerer); ok && out.Acknowledges {
		answerer.Prepare(out.Codec)
	}
	value := out.Fields.Get(format.ControlKey.Name)
	switch {
	case !format.Counts(out.Codec):
		out.Control = compile(value)
		return
	case m.State == "":
		value.Check(fault.Hint(errors.New("control counts in the map's state, and this map has none"),
			"add state: NAME at the top of the map, or give control a rule for the number"))
	}
	for _, earlier := range m.Outputs[:out.Number-1] {
		// A series that is asked for a number outside its latest range starts again.
		if earlier.Format == out.Format && format.Counts(earlier.Codec) && earlier.Codec.(format.Numbered).Range() != numbered.Range() {
			value.Check(fault.Hint(fmt.Errorf("%s has another range, and the outputs of one map share each partner's counter", earlier),
				"give both the same from and to"))
		}
	}
}

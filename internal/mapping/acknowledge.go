package mapping

import (
	"errors"
	"fmt"
	"io"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
)

const acknowledgeKey = "acknowledge"

// readAcknowledged returns the format of the input that an output answers, or nil if it answers none.
func (m *Map) readAcknowledged(output yamlfile.Fields) *format.Format {
	value := output.Get(acknowledgeKey)
	if !m.Rules || !value.Present() && !value.Blank() {
		return nil
	}
	card.Refuse(output, "has no place beside acknowledge, which makes the reply itself", "rule", "when", "split")
	if len(m.Inputs) == 0 {
		value.Fail("the map has no input to acknowledge")
		return nil
	}
	in := m.First()
	_, answers := in.Codec.(format.Answerer)
	switch own := output.Get("format"); {
	case value.Text() != in.Variable():
		value.Check(fault.Hint(errors.New("acknowledge must name input 1"), "write acknowledge: %s", in.Variable()))
	case !answers:
		value.Fail("format %s has no acknowledgements", in.Format.Name)
	case own.Present() && own.Text() != in.Format.Name:
		own.Check(fault.Hint(fmt.Errorf("an acknowledgement has the format of its input, which is %s", in.Format.Name), "remove format"))
	}
	in.Answered = answers
	return in.Format
}

// checkAnswered refuses an input whose records would not come one by one, or not through its own codec.
func (in *InputCard) checkAnswered() error {
	_, answers := in.Codec.(format.Answerer)
	switch {
	case !in.Answered:
		return nil
	case in.Listed():
		return fault.Refuse("acknowledge needs each set in a burst of its own", "remove fetch: integral and -LMM")
	case !answers || in.Shape != nil && in.Shape.Schemas.Value.Mode != "":
		return fault.Refuse("what a schema converts cannot be acknowledged", "remove -VHM")
	}
	return nil
}

// NewReader reads the records of a file or of a message. If the input is Answered, verdicts come between them.
func (in *InputCard) NewReader(file io.Reader, warn func(string)) format.Reader {
	if in.Answered {
		return in.Codec.(format.Answerer).NewAnsweringReader(file)
	}
	return in.Codec.NewReader(file, warn)
}

package edi

import (
	"context"
	"errors"
	"time"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

var outputKeys = []format.Key{{Name: "delimiters", Side: "output"}, text.LineEndKey, format.ControlKey}

// maxControl is the largest number that ISA13 holds.
const maxControl = 999_999_999

// output is the writing half of a codec. A burst makes a body with compose, and an envelope puts that in an interchange.
type output struct {
	dialect  *dialect
	encoding text.Encoding
	// chosen has the delimiters that the card names. Its LineEnd counts if choosesLineEnd.
	chosen         Delimiters
	choosesLineEnd bool
	numbers        format.Range
	// ruled says that a rule gives the control numbers.
	ruled bool
}

func newOutput(d *dialect, encoding text.Encoding, c format.Card) (*output, error) {
	o := &output{dialect: d, encoding: encoding}
	if !c.Output || !c.Fields.Present() {
		return o, nil
	}
	o.readDelimiters(c.Get("delimiters"))
	if value := c.Get(text.LineEndKey.Name); value.Present() {
		o.choosesLineEnd = true
		o.chosen.LineEnd = map[string]string{"lf": "\n", "crlf": "\r\n"}[value.Choice("none", "lf", "crlf")]
	}
	return o, o.readControl(c.Get(format.ControlKey.Name))
}

func (o *output) readControl(value yamlfile.Value) error {
	switch {
	case !value.Present():
		return fault.Hint(errors.New("an output in "+o.dialect.name+" needs control, so that no two maps send a partner the same control numbers"),
			"write control: {from: 1, to: 499999999} in a map with state, or give it a rule for the number")
	case !value.IsMapping():
		o.ruled = true
		return nil
	}
	f := value.Fields("from", "to")
	o.numbers.First = int64(f.Get("from").Required().Int(1, 1, maxControl))
	o.numbers.Last = int64(f.Get("to").Required().Int(maxControl, 1, maxControl))
	if o.numbers.Last <= o.numbers.First {
		f.Get("to").Fail("to must be above from")
	}
	return nil
}

func (o *output) readDelimiters(value yamlfile.Value) {
	if !value.Present() {
		return
	}
	keys := []string{"element", "component", "repeat", "terminator"}
	if o.dialect == edifact {
		keys = append(keys, "release", "decimal")
	}
	f := value.Fields(keys...)
	c := &o.chosen
	places := []*string{&c.Element, &c.Component, &c.Repeat, &c.Terminator, &c.Release, &c.Decimal}
	for i, key := range keys {
		given := f.Get(key)
		if !given.Present() {
			continue
		}
		*places[i] = given.Text()
		switch mark := given.Text(); {
		case key == "decimal" && mark != "." && mark != ",":
			given.Fail(`decimal must be "." or ","`)
		case !canDelimit(mark):
			given.Fail("%s must be one ASCII character that is not a letter, a digit or a space", key)
		case (mark == "\n" || mark == "\r") && key != "terminator":
			given.Fail("only the terminator can be a line end")
		}
	}
	value.Check(o.chosen.over(o.dialect.usualDelimiters()).checkDistinct())
}

// Range implements format.Numbered.
func (o *output) Range() format.Range { return o.numbers }

// AppendStamped implements format.Numbered.
func (o *output) AppendStamped(dst []byte, v record.Value, stamp format.Stamp) ([]byte, error) {
	b, err := o.compose(v, stamp)
	if err != nil {
		return nil, err
	}
	out := b.appendTo(dst)
	if len(out)-len(dst) > record.MaxSize {
		return nil, record.ErrOutputTooLarge
	}
	return out, nil
}

// AppendBody implements format.Codec, for the inputs of tests. The control number is the value's own, or else 1.
func (o *output) AppendBody(dst []byte, v record.Value) ([]byte, error) {
	return o.AppendStamped(dst, v, format.Stamp{Time: time.Now()})
}

// Encode implements format.Codec.
func (o *output) Encode(_ context.Context, dst []byte, v record.Value) ([]byte, error) {
	queued, err := o.AppendBody(nil, v)
	if err != nil {
		return nil, err
	}
	e := o.NewEnvelope(format.File{Stream: true})
	dst, err = e.Begin(dst, queued)
	if err != nil {
		return nil, err
	}
	return e.Wrap(dst, queued)
}

// NewEnvelope implements format.Codec.
func (o *output) NewEnvelope(file format.File) format.Envelope {
	return &envelope{output: o, endless: file.Stream || file.Appended, rolled: file.Rolled}
}

// Size implements format.Sizer.
func (*output) Size(queued []byte) int {
	b := parseBody(queued)
	size := len(b.Heading.Before) + len(b.Heading.After)
	for _, s := range b.Sets {
		size += len(s.Content)
	}
	return size
}

package file

import (
	"fmt"
	"strings"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// label evaluates by and totals for a record, which their rules see under the card's name.
func (e *emitter) label(v record.Value) (label wrap.Label, err error) {
	state := &e.burst.State
	variable := &state.Vars[len(e.env.Deck.Inputs)+e.spec.Number-1]
	result := *variable
	defer func() { *variable = result }()
	*variable = v
	if e.whole.by != nil {
		label.By, err = e.whole.by.Text(state)
		if err == nil {
			err = e.admitSeries(label.By)
		}
		if err != nil {
			return label, fmt.Errorf("roll: by: %w", err)
		}
	}
	label.Totals, err = e.whole.totals.Share(state)
	return label, err
}

// admitSeries refuses a series whose files could not be written, or would come back as input.
func (e *emitter) admitSeries(by string) error {
	if e.admitted[by] {
		return nil
	}
	if err := checkSeries(by); err != nil {
		return err
	}
	name := ledger.SampleName(e.path, e.roll, wrap.Place{By: by, Number: 1, Started: e.env.Now()})
	if err := e.env.Deck.RefuseTaken(name); err != nil {
		return fault.New(fault.BadOutput, "%w", err)
	}
	if e.admitted == nil || len(e.admitted) >= ledger.MaxSeries {
		e.admitted = map[string]bool{}
	}
	e.admitted[strings.Clone(by)] = true
	return nil
}

// maxSeriesName leaves room for the rest of a file's name.
const maxSeriesName = 100

// checkSeries refuses a value of by that is not a plain part of a name.
func checkSeries(by string) error {
	if _, err := (&pathTemplate{literals: []string{"", ""}}).fill([]string{by}); err != nil {
		return err
	}
	switch {
	case strings.HasPrefix(by, "."):
		return badName(by, "starts with a dot, and so would be hidden")
	case len(by) > maxSeriesName:
		return badName(by, fmt.Sprintf("is longer than %d bytes", maxSeriesName))
	}
	return nil
}

package mapping

import (
	"fmt"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/mapping/overrides"
)

// bindCards settles where each card's data is, from the file and the overrides.
func (m *Map) bindCards(given []overrides.Card) error {
	deck := m.Deck(false)
	for _, override := range given {
		side, entries := card.Input, deck.Inputs
		if override.Output {
			side, entries = card.Output, deck.Outputs
		}
		if override.Number < 1 || override.Number > len(entries) {
			return fault.Hint(fault.New(fault.NoCard, "%s: %s has no %s %d", override.Option, m.Path, side, override.Number),
				"it has %s, and cards count from 1", suggest.Count(len(entries), string(side)))
		}
		entries[override.Number-1].Override = override
	}
	for _, in := range m.Inputs {
		CompileConditions(in.Codec, m.scope(nil))
		if err := in.bind(); err != nil {
			return err
		}
	}
	for _, out := range m.Outputs {
		c, err := kinds.Parse(out.Spec)
		if err != nil {
			return err
		}
		out.Card = c
	}
	return nil
}

func (in *InputCard) bind() error {
	c, err := kinds.Parse(in.Spec)
	if err != nil {
		return err
	}
	if c == nil {
		return fault.Hint(in.Fields.Wrap(fmt.Errorf("%s has %s", in, noPlace())), "add one, or give -IAKAFKA%d or -IF%[1]d", in.Number)
	}
	in.use(c)
	if in.standsIn() {
		in.Shape = kinds.StandIn(in.Spec)
	}
	return nil
}

// noPlace words that a card has none of the keys that choose a kind.
func noPlace() string { return "neither " + strings.Join(kinds.Choices(), " nor ") }

// settleFormats makes JSON the format of rule cards under -VHM. It counts where a
// file or a test stands in for their topic. Under -DFM bytes the card's own serves what passes.
func (m *Map) settleFormats() {
	for _, in := range m.Inputs {
		settleFormat(in.Entry, in.Shape)
	}
	for _, out := range m.Outputs {
		settleFormat(out.Entry, out.shape())
	}
}

func settleFormat(e card.Entry, shape *card.Shape) {
	if !e.Rules || shape == nil || shape.Schemas.Value.Mode == "" || shape.Schemas.OnFailure == "bytes" {
		return
	}
	switch converted, codec := formats.Converted(); {
	case e.Format == converted:
	case !e.Fields.Get("format").Present():
		e.Format, e.Codec = converted, codec
	case e.Traits().Shape != nil:
		e.Warn(e, "format "+e.Format.Name+" has no effect under -VHM")
	}
}

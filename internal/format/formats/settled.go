package formats

import (
	"cmp"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
)

// ReadAs is Read for a card whose format is settled.
func ReadAs(chosen *format.Format, card yamlfile.Fields, side, dir string) format.Codec {
	codec, err := chosen.New(format.Card{Fields: card, Output: side == "output", Dir: dir})
	card.Check(cmp.Or(foreignKey(card, side, chosen), err))
	return codec
}

package folder

import (
	"path/filepath"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
)

// Place implements card.Placer.
func (in *input) Place(_ *card.Env, m *header.Message) (place, first string) {
	return filepath.Join(in.Pattern.Dir(), m.Topic), ""
}

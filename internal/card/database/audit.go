package database

import (
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
)

// Place implements card.Placer.
func (c *outboxCard) Place(env *card.Env, m *header.Message) (place, first string) {
	id, _ := windowOf(env).ID(m.Offset)
	return "outbox " + c.Table + ", " + c.ID + " " + id, ""
}

// Destination implements card.Destined.
func (w *writer) Destination() (kind, name string) { return "table", w.out.target.Table }

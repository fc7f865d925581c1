package database

import (
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
)

// Place implements card.Placer.
func (c *outboxCard) Place(env *card.Env, m *header.Message) (place, first string) {
	return c.place(windowOf(env), m), ""
}

// Destination implements card.Destined.
func (w *writer) Destination() (kind, name string) { return "table", w.out.target.Table }

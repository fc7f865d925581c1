package service

import (
	"context"

	"kafka-adapter/internal/card"
)

// user is what an output and a GET have in common: the service that they ask.
type user struct{ service *service }

func (u user) uses() *service { return u.service }

// Same implements card.Comparer.
func (u user) Same(other card.Card) bool {
	theirs, ok := other.(interface{ uses() *service })
	return ok && u.service.same(theirs.uses())
}

// Check implements card.Card.
func (u user) Check(ctx context.Context, env *card.Env) error { return u.service.check(ctx, env) }

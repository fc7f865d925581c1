// Package memory is the kind of card that holds its own data: what -IE makes, and what a test gives as input.
package memory

import (
	"context"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/mapping/overrides"
)

// Kind is inline data.
var Kind = &card.Kind{Alias: overrides.Echo, Parse: parse}

const location = "inline data"

func parse(spec *card.Spec) (card.Card, error) {
	if spec.Side != card.Input {
		return nil, nil
	}
	return NewInput(spec.Override.Value), nil
}

// NewInput returns a card that reads data as if it were a file.
func NewInput(data string) card.Card { return input(data) }

type input string

func (input) Traits() card.Traits { return card.Traits{Location: location, Local: true, Ready: true} }

func (input) Check(context.Context, *card.Env) error { return nil }

// Open implements card.Opener.
func (in input) Open(context.Context, *card.Env, func() error) (*card.Content, error) {
	return &card.Content{Location: location, Bytes: strings.NewReader(string(in))}, nil
}

// Package service is the kind of card that calls an HTTP service: an output, and GET("HTTP", ...).
//
// A call is made during the burst and takes no part in the commit, so it is at least once.
// Start with client.go, which sends a request until it has an answer that counts.
package service

import (
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
)

// Kind is a card with the key service. No override makes one, but any may replace one.
var Kind = &card.Kind{
	Key:       "service",
	Alias:     "HTTP",
	Section:   section,
	RuleKeys:  outputKeys,
	Parse:     parse,
	ParseCall: parseCall,
	Foreign:   checkForeign,
}

var outputKeys = []string{"path", "method", "idempotency_key"}

func parse(spec *card.Spec) (card.Card, error) {
	switch {
	case spec.Side == card.Input:
		return nil, spec.Blame(fault.Refuse("a service cannot be an input", `ask it from a rule, with GET("HTTP", "NAME:/path")`))
	case !spec.Rules:
		return nil, spec.Blame(fault.Refuse("only rules can make a service's requests", "have the program write to a topic, and deliver that with a second map"))
	}
	name := spec.Fields.Get("service")
	s, err := named(spec.Source, name.Text())
	if err != nil {
		return nil, name.Wrap(err)
	}
	return parseOutput(spec, s), nil
}

func checkForeign(spec *card.Spec, _ card.Card) error {
	switch {
	case spec.Side == card.Input:
	case spec.Fields.Get("service").Present():
		spec.Warn(spec, "it calls no service, so later outputs see its own result and no reply")
	default:
		card.Refuse(spec.Fields, "needs service: NAME on the same card", outputKeys...)
	}
	return nil
}

// Package kafka is the kind of card that reads and writes topics. It joins the packages below it to package card.
package kafka

import (
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/config/wildcard"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/security"
)

// Kind is a card with the key kafka.
var Kind = &card.Kind{
	Key:       "kafka",
	Alias:     overrides.Kafka,
	RuleKeys:  []string{"key", "headers", "topic", "timestamp", "tombstone"},
	Parse:     parse,
	ParseCall: parseAndCheckCall,
	StandIn:   standIn,
	Unused:    func(spec *card.Spec) card.Compiler { return NewOutput(spec, new(commands.Producer)) },
}

// lookupDefaults read a whole topic, whatever -LSN is given, and leave no trace.
const lookupDefaults = "-QTY S -LSN 0 -OCS never -AOR earliest"

func parse(spec *card.Spec) (card.Card, error) {
	if spec.Side == card.Output {
		settings, err := commands.ParseProducer(commandsOf(spec, spec.Override.Value))
		if err != nil {
			return nil, commandError(spec, err)
		}
		spec.Warn(spec, settings.Warnings...)
		return NewOutput(spec, settings), nil
	}
	settings, err := commands.ParseConsumer(inputCommands(spec))
	if err != nil {
		return nil, commandError(spec, err)
	}
	spec.Warn(spec, settings.Warnings...)
	return NewInput(spec, settings), nil
}

func inputCommands(spec *card.Spec) (string, commands.Options) {
	text, options := commandsOf(spec, spec.Override.Value)
	options.ReadOnly = spec.ReadOnly
	if spec.Number > 1 {
		options.Defaults, options.Table = lookupDefaults, true
	}
	return text, options
}

// parseAndCheckCall checks a GET at once, so that a mistake gets its place in the rule.
func parseAndCheckCall(spec *card.CallSpec) (card.Card, error) {
	c, err := parseCall(spec)
	if call, ok := c.(*getCall); ok {
		err = call.Review(spec.Deck)
	}
	return c, err
}

// commandsOf lays an override over the card's own commands, if it has any.
func commandsOf(spec *card.Spec, override string) (string, commands.Options) {
	options := spec.Resources.Options()
	own := spec.Fields.Get("kafka")
	if !own.Present() {
		return override, options
	}
	options.Dir, options.Override = spec.Dir, override
	options.NoTopic = spec.Side == card.Output && spec.Fields.Get("topic").Present()
	return own.Text(), options
}

// commandError names each place that the card's commands came from.
func commandError(spec *card.Spec, err error) error {
	own := spec.Fields.Get("kafka")
	switch {
	case !own.Present():
		return fmt.Errorf("%s: %w", spec.Override.Option, err)
	case spec.Override.Value != "":
		return fmt.Errorf("%s: %s with %s: %w", own.Place(), spec, spec.Override.Option, err)
	}
	return fmt.Errorf("%s: %s: %w", own.Place(), spec, err)
}

// standIn lets a file that stands in for a topic come in the same batches, and go through the same schema.
func standIn(spec *card.Spec) *card.Shape {
	if spec.Side == card.Output {
		settings, err := commands.ParseProducer(commandsOf(spec, ""))
		if err != nil {
			warnOfSchema(spec, err)
			return nil
		}
		return &card.Shape{Schemas: settings.Schemas}
	}
	settings, err := commands.ParseConsumer(commandsOf(spec, ""))
	if err == nil {
		return shapeOf(settings)
	}
	warnOfSchema(spec, err)
	// A run on a file need not have the resources that only a connection takes.
	text := strings.ToUpper(spec.Fields.Get("kafka").Text())
	batches := strings.Contains(text, "-LM") || strings.Contains(text, "-LOGICAL")
	if batches && !spec.IsIntegral() {
		spec.Warn(spec, "its records come one by one, as its commands cannot be read: "+err.Error())
	}
	return nil
}

func warnOfSchema(spec *card.Spec, err error) {
	if strings.Contains(strings.ToUpper(spec.Fields.Get("kafka").Text()), "-VSCHEMA") {
		spec.Warn(spec, "its file does not go through -VSCHEMA, as its commands cannot be read: "+err.Error())
	}
}

func shapeOf(s *commands.Consumer) *card.Shape {
	shape := &card.Shape{Layout: s.Layout, Schemas: s.Schemas, Batching: get.Batching(s)}
	if len(s.Topics) > 0 {
		shape.Topic = wildcard.Example(s.Topics[0].Name)
	}
	return shape
}

func transactional(p *commands.Producer) bool { return p.Delivery.TransactionalID != "" }

// hasTransaction reports whether some output card has a -TID.
func hasTransaction(d *card.Deck) bool {
	return slices.ContainsFunc(card.Own[*OutputCard](d), func(out *OutputCard) bool { return transactional(out.settings) })
}

// checkConnection reads the stores and key files that the commands name.
func checkConnection(c commands.Connection) error {
	credentials, err := security.Load(c.Security)
	if err == nil {
		credentials.Close()
	}
	return err
}

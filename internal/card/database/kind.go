// Package database is the kind of card that reads and writes the tables of an SQL database.
package database

import "kafka-adapter/internal/card"

// Kind is a card with the key database. No override makes one, but any may replace one.
var Kind = &card.Kind{
	Key:        "database",
	Section:    section,
	RuleKeys:   outputKeys,
	InputKeys:  inputKeys,
	Parse:      parse,
	ParseQuery: parseCall,
	Foreign:    checkForeign,
}

var outputKeys = []string{"table", "write", "match", "delete", "statement"}

func parse(spec *card.Spec) (card.Card, error) {
	name := spec.Fields.Get("database")
	db, err := Named(spec.Source, name.Text())
	if err != nil {
		return nil, name.Wrap(err)
	}
	if spec.Side == card.Input {
		return parseInput(spec, db)
	}
	return parseOutput(spec, db)
}

func checkForeign(spec *card.Spec, _ card.Card) error {
	if spec.Side == card.Output {
		checkForeignOutput(spec)
	} else {
		checkForeignInput(spec)
	}
	return nil
}

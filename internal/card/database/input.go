package database

import (
	"context"
	"errors"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/sqldb"
)

var (
	outboxKeys = []string{"outbox", "id", "poll", "done", "failed"}
	inputKeys  = append([]string{"query"}, outboxKeys...)
)

func parseInput(spec *card.Spec, db *Database) (card.Card, error) {
	// Rows have no format. The card's own is for a file or a topic that an override puts in their place.
	spec.Format, spec.Codec = formats.Converted()
	f := spec.Fields
	card.Refuse(f, "belongs to a file", "messages")
	switch {
	case f.Get("query").Present():
		card.Refuse(f, "belongs to an outbox, and this card has a query", outboxKeys...)
		return &query{spec: spec, db: db, sql: f.Get("query").Text()}, nil
	case f.Get("outbox").Present():
		return parseOutbox(spec, db)
	}
	return nil, spec.Blame(fault.Refuse("it does not say what to read from "+db.String(), "add query: select ..., or outbox: TABLE"))
}

// checkForeignInput looks at an input that is no database's, or whose database an override has replaced.
func checkForeignInput(spec *card.Spec) {
	switch f := spec.Fields; {
	case !f.Get("database").Present():
		card.Refuse(f, "belongs to a card with database", "query", "outbox", "id", "poll")
	case !f.Get("format").Present():
		spec.Format, spec.Codec = formats.Converted()
	}
}

// examine checks a database's settings. It returns the handle if the Env allows a look at its tables, and else nil.
func (db *Database) examine(env *card.Env) (*sqldb.DB, error) {
	handle, err := db.Connect(env)
	if err != nil || env.Offline() && handle.Dialect() != sqldb.SQLite {
		return nil, err
	}
	return handle, nil
}

// readFailure names the database before an error of reading from it. Nil stays nil.
func (db *Database) readFailure(err error) error {
	if fault.IsData(err) {
		return fault.Default(fault.BadInput, card.About(db, err))
	}
	return fault.Default(fault.SourceDown, card.About(db, err))
}

// describe prepares a statement that reads. It has no effect.
func (db *Database) describe(ctx context.Context, handle *sqldb.DB, st *sqldb.Statement) ([]*sqldb.Column, error) {
	columns, err := handle.Describe(ctx, st)
	if err == nil && len(columns) == 0 && handle.Dialect() != sqldb.MySQL { // which tells of none
		err = fault.Mark(fault.NeedsPerson, fault.Hint(errors.New("the statement gives no rows"), "write a select; an output with statement changes tables"))
	}
	return columns, db.readFailure(err)
}

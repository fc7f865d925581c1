package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/sqldb"
)

// call is a DBLOOKUP or a DBQUERY.
type call struct {
	db      *Database
	written *rules.Query
}

func parseCall(spec *card.CallSpec) (card.Card, error) {
	db, err := Named(spec.Source, spec.Query.Database)
	if err != nil {
		return nil, err
	}
	return &call{db: db, written: spec.Query}, nil
}

func (c *call) Traits() card.Traits { return card.Traits{Location: c.db.String(), Asks: true} }

// Reads returns what it reads, which its map must not write.
func (c *call) Reads() (db *Database, sql string) { return c.db, c.written.SQL }

// Files implements card.Dependent.
func (c *call) Files() []string { return c.db.Files() }

// Same implements card.Comparer.
func (c *call) Same(other card.Card) bool {
	theirs, ok := other.(*call)
	return ok && c.db.Same(theirs.db)
}

func (c *call) Check(ctx context.Context, env *card.Env) error {
	_, st, err := c.parse(env)
	if err != nil {
		return err
	}
	handle, err := c.db.examine(env)
	if handle == nil {
		return err
	}
	_, err = c.db.describe(ctx, handle, st)
	return err
}

// parse refuses a name that the call never gives, for which every message would otherwise be blamed.
func (c *call) parse(env *card.Env) (*sqldb.DB, *sqldb.Statement, error) {
	handle, err := c.db.Connect(env)
	if err != nil {
		return nil, nil, err
	}
	st, err := handle.ParseQuery(c.written.SQL)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range st.Names() {
		if !c.written.Computed && !slices.Contains(c.written.Names, name) {
			return nil, nil, fault.Refuse(fmt.Sprintf("nothing gives a value for :%s in %s", name, record.Excerpt(c.written.SQL)),
				"add it to the third argument, as in {"+name+": ...}")
		}
	}
	return handle, st, nil
}

// Query implements card.Queryable.
func (c *call) Query(_ context.Context, env *card.Env) (card.Query, error) {
	if env.Purpose == card.Test {
		return &fakeCall{call: c, answers: env.Answers}, nil
	}
	handle, st, err := c.parse(env)
	if err != nil {
		return nil, err
	}
	return &openCall{call: c, handle: handle, statement: st}, nil
}

// openCall is the card.Query that asks the database.
type openCall struct {
	*call
	handle    *sqldb.DB
	statement *sqldb.Statement
}

func (c *openCall) Each(b *card.Burst, arguments record.Value, visit func(record.Value) error) error {
	rows, err := c.handle.Query(b.Context, c.statement, arguments)
	if err != nil {
		return c.failure(err)
	}
	defer rows.Close()
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return c.failure(err)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

// Outage implements card.Monitor.
func (c *openCall) Outage() error { return c.db.readFailure(c.handle.StalledQuery(c.statement)) }

// failure blames the burst only for a value that the database refuses.
func (c *call) failure(err error) error {
	if fault.IsData(err) {
		return fault.Default(fault.BadOutput, card.About(c.db, err))
	}
	return c.db.readFailure(err)
}

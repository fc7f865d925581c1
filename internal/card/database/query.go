package database

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
)

// query is an input with the key query: input 1 of a run, or a look-up table.
type query struct {
	spec *card.Spec
	db   *Database
	sql  string
	// given is nil unless a test gives the rows.
	given *givenRows
}

func (q *query) Traits() card.Traits { return card.Traits{Location: q.db.String()} }

// Reads returns what it reads, which its map must not write.
func (q *query) Reads() (db *Database, sql string) { return q.db, q.sql }

// Files implements card.Dependent.
func (q *query) Files() []string { return q.db.Files() }

// Same implements card.Comparer.
func (q *query) Same(other card.Card) bool {
	theirs, ok := other.(*query)
	return ok && q.db.Same(theirs.db)
}

// Given implements card.Tabular.
func (q *query) Given(rows []record.Value) card.Card {
	return &query{spec: q.spec, db: q.db, sql: q.sql, given: &givenRows{rows}}
}

func (q *query) Check(ctx context.Context, env *card.Env) error {
	_, st, err := q.parse(env, q.arguments(env))
	if err != nil {
		return err
	}
	handle, err := q.db.examine(env)
	if handle == nil {
		return err
	}
	columns, err := q.db.describe(ctx, handle, st)
	if err != nil || len(columns) == 0 {
		return err
	}
	return q.checkIndex(sqldb.Names(columns))
}

// arguments holds what the query's :names stand for: the times of the run. A watch without a schedule has none.
func (*query) arguments(env *card.Env) record.Value {
	if env.Watch && !env.Deck.Scheduled {
		return record.NewObject(nil)
	}
	return env.Occasion().Value()
}

func (q *query) parse(env *card.Env, arguments record.Value) (*sqldb.DB, *sqldb.Statement, error) {
	handle, err := q.db.Connect(env)
	if err != nil {
		return nil, nil, err
	}
	st, err := handle.ParseQuery(q.sql)
	if err != nil {
		return nil, nil, fmt.Errorf("query: %w", err)
	}
	for _, name := range st.Names() {
		if _, given := arguments.Get(name); !given {
			return nil, nil, fault.Refuse("nothing gives the query a value for :"+name, "write the value in the query, or call DBQUERY in a rule; a schedule gives :time and :previous")
		}
	}
	return handle, st, nil
}

// checkIndex finds a mistyped index even if there is no row yet.
func (q *query) checkIndex(columns []string) error {
	index := q.spec.Fields.Get("index").Text()
	column, _, _ := strings.Cut(index, ".") // the rest is a path in a JSON column
	var fields []record.Field
	for _, name := range columns {
		fields = append(fields, record.Field{Name: name})
	}
	if _, matches := record.NewRow(fields).Find(column); index == "" || matches > 0 || slices.Contains(columns, index) {
		return nil
	}
	return fault.Refuse("the query has no column "+index+" for the index", "use one of "+strings.Join(columns, ", "))
}

// Open implements card.Opener. The rows are read as they are needed, from one snapshot.
func (q *query) Open(ctx context.Context, env *card.Env, _ func() error) (*card.Content, error) {
	content := &card.Content{Location: q.db.String(), Name: q.db.Name}
	reader := new(rowReader)
	if q.given != nil {
		reader.rows = new(*q.given)
	} else {
		rows, err := q.start(ctx, env)
		if err != nil {
			return nil, err
		}
		reader.rows = rows
		content.Close = func() error {
			rows.Close()
			return nil
		}
	}
	if q.spec.Rules {
		content.Rows = reader
	} else {
		content.Bytes = &jsonLines{ctx: ctx, rows: reader}
	}
	return content, nil
}

func (q *query) start(ctx context.Context, env *card.Env) (*sqldb.Rows, error) {
	if env.Purpose == card.Test {
		return nil, fault.Refuse("a test reaches no database", "give the card's rows under inputs")
	}
	arguments := q.arguments(env)
	handle, st, err := q.parse(env, arguments)
	if err != nil {
		return nil, err
	}
	rows, err := handle.Query(ctx, st, arguments)
	if err != nil {
		return nil, q.db.readFailure(err)
	}
	if err := q.checkIndex(rows.Columns()); err != nil {
		rows.Close()
		return nil, err
	}
	return rows, nil
}

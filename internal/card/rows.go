package card

import (
	"context"

	"kafka-adapter/header"
	"kafka-adapter/internal/format/record"
)

// Valuer is an input 1 whose messages stand for values that it holds ready, such as rows with their dates and bytes.
type Valuer interface {
	// Values returns what gives rules the value of a message that has not committed yet. It is safe for concurrent use.
	Values(env *Env) func(*header.Message) (record.Value, error)
}

// Tabular is an input that a test gives rows, in place of messages or a file.
type Tabular interface {
	// Given returns a card that reads these rows, and connects to nothing.
	Given(rows []record.Value) Card
}

// Queryable is the Card of a DBLOOKUP or a DBQUERY.
type Queryable interface {
	Query(context.Context, *Env) (Query, error)
}

// Query is an open DBLOOKUP or DBQUERY, which is safe for concurrent use. It may also be a Monitor.
type Query interface {
	// Each visits the rows that it finds with these arguments.
	Each(b *Burst, arguments record.Value, visit func(row record.Value) error) error
}

// Answer is what some queries find in a Test.
type Answer struct {
	// SQL is a part of their text, and With holds some of their arguments. Each may be empty.
	SQL  string
	With []record.Field
	Rows []record.Value
}

// Package sqldb reads and writes SQL databases. It knows values and statements, and no cards.
//
// What differs between PostgreSQL, MySQL and SQLite is behind Dialect. Package dialects
// picks one by a URL, and has the tests that all of them must pass.
package sqldb

import (
	"context"
	"errors"
	"io"
)

// Name says which dialect a database speaks.
type Name string

// The dialects. MariaDB speaks MySQL's.
const (
	Postgres Name = "PostgreSQL"
	MySQL    Name = "MySQL"
	SQLite   Name = "SQLite"
)

// Dialect is one database of one kind. The errors of its connections have a fault class.
type Dialect interface {
	Name() Name
	Syntax() Syntax
	// Address names the database, without its password.
	Address() string
	// Files lists the files that the settings name.
	Files() []string
	// Connect opens a connection. Unless create is set, it leaves a missing database missing.
	Connect(ctx context.Context, create bool) (Conn, error)
}

// Conn is a connection, for one goroutine at a time.
type Conn interface {
	Begin(context.Context, TxOptions) error
	Commit(context.Context) error
	// Run runs a statement that has no parameters and no result.
	Run(ctx context.Context, sql string) error
	// Exec returns the number of rows that the statement matched.
	Exec(ctx context.Context, sql string, args []Cell) (int64, error)
	Querier
	// Describe prepares a statement, and returns what the database tells of it.
	Describe(ctx context.Context, sql string) (parameters, columns []*Column, err error)
	// Table reads the catalogue. The schema may be empty.
	Table(ctx context.Context, schema, name string) (*Table, error)
	// Write writes the runs in order. With deferred, the constraints that
	// allow it are checked after the last row, and not after each.
	Write(ctx context.Context, runs []Run, deferred bool) error
	// Reusable reports whether the connection may go back to the pool.
	Reusable() bool
	Close()
}

// Querier runs queries.
type Querier interface {
	Query(ctx context.Context, sql string, args []Cell) (Cursor, error)
}

// Cursor is the result of a query.
type Cursor interface {
	Columns() []*Column
	// Next returns a row that is valid until the next call, or io.EOF.
	Next() ([]Cell, error)
	Close() error
}

// Contender is a Conn to a server that tells who holds a lock.
type Contender interface {
	// Session returns the server's number for the open transaction's session.
	Session(context.Context) (int64, error)
	// Blockers lists the sessions for which another one waits.
	Blockers(ctx context.Context, waiter int64, application string) ([]Blocker, error)
	// End ends a session, which rolls its transaction back.
	End(ctx context.Context, session int64) error
}

// Blocker is a session that holds a lock.
type Blocker struct {
	Session int64
	Who     string
	Ours    bool // it bears the application name that was asked for
}

// Cell is a value on its way to or from the database. Data is SQL's usual text
// for the type, except that Bytes are raw, and a Bool is 1 or 0.
type Cell struct {
	Type Type
	Data []byte
}

// TextCell returns s as a parameter.
func TextCell(s string) Cell { return Cell{Text, []byte(s)} }

// Strings runs a query of a dialect's own, and returns its rows as text. NULL is empty.
func Strings(ctx context.Context, conn Querier, sql string, args ...string) ([][]string, error) {
	cells := make([]Cell, len(args))
	for i, arg := range args {
		cells[i] = TextCell(arg)
	}
	cursor, err := conn.Query(ctx, sql, cells)
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for {
		cells, err := cursor.Next()
		if errors.Is(err, io.EOF) {
			return rows, cursor.Close()
		}
		if err != nil {
			_ = cursor.Close()
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = string(cell.Data)
		}
		rows = append(rows, row)
	}
}

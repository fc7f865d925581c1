package sqldb

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// maxIdle is how many unused connections a DB keeps open.
const maxIdle = 8

// DB is a database and a pool of connections to it. It is safe for concurrent use.
type DB struct {
	dialect Dialect
	syntax  Syntax
	zone    *time.Location
	dryRun  bool

	mu    sync.Mutex
	idle  []Conn
	plans []*plan // a row names its plan by its place here

	pulse pulse
	// stalls has the vigils whose call has waited for stallLimit, each with the TxOptions of its transaction.
	stalls sync.Map
}

// New returns a DB that has not connected yet.
func New(dialect Dialect, zone *time.Location, dryRun bool) *DB {
	return &DB{dialect: dialect, syntax: dialect.Syntax(), zone: zone, dryRun: dryRun}
}

// String names the database, without its password.
func (db *DB) String() string { return db.dialect.Address() }

// Key is the same for two settings that name a database in the same words.
func (db *DB) Key() string { return db.dialect.Address() }

// Files lists the files that the settings name.
func (db *DB) Files() []string { return db.dialect.Files() }

// Dialect says what kind of database it is.
func (db *DB) Dialect() Name { return db.dialect.Name() }

// Quote returns a column's name as SQL.
func (db *DB) Quote(name string) string { return db.syntax.Quote(name) }

// QuoteTable returns a table's name, which may follow a schema and a dot, as SQL.
func (db *DB) QuoteTable(name string) string { return db.syntax.QuoteTable(splitName(name)) }

// ForUpdate returns the end of a query that locks its rows.
func (db *DB) ForUpdate() string { return db.syntax.ForUpdate }

func splitName(full string) (schema, name string) {
	schema, name, found := strings.Cut(full, ".")
	if !found {
		return "", full
	}
	return schema, name
}

// Close closes the connections that are not in use. The DB stays usable.
func (db *DB) Close() {
	db.mu.Lock()
	idle := db.idle
	db.idle = nil
	db.mu.Unlock()
	for _, conn := range idle {
		conn.Close()
	}
}

func (db *DB) takeIdle() Conn {
	db.mu.Lock()
	defer db.mu.Unlock()
	if len(db.idle) == 0 {
		return nil
	}
	conn := db.idle[len(db.idle)-1]
	db.idle = db.idle[:len(db.idle)-1]
	return conn
}

func (db *DB) release(conn Conn) {
	db.mu.Lock()
	keep := len(db.idle) < maxIdle && conn.Reusable()
	if keep {
		db.idle = append(db.idle, conn)
	}
	db.mu.Unlock()
	if !keep {
		conn.Close()
	}
}

func (db *DB) begin(ctx context.Context, options TxOptions, create bool) (*Tx, error) {
	// A server may have closed an idle connection, which is no outage.
	for conn := db.takeIdle(); conn != nil; conn = db.takeIdle() {
		err := beginOn(ctx, conn, options)
		if err == nil {
			return &Tx{db: db, conn: conn, options: options}, nil
		}
		answered := conn.Reusable()
		conn.Close()
		if answered || ctx.Err() != nil || errors.Is(err, errSilent) {
			return nil, fmt.Errorf("%s: %w", db, blameless(err))
		}
	}
	conn, err := db.connect(ctx, create)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", db, blameless(err))
	}
	if err := beginOn(ctx, conn, options); err != nil {
		conn.Close()
		return nil, fmt.Errorf("%s: %w", db, blameless(err))
	}
	return &Tx{db: db, conn: conn, options: options}, nil
}

// beginTimeout is how long a server may take to begin a transaction, for which it needs no lock.
const beginTimeout = 10 * time.Second

var errSilent = &Error{Message: "the server has not answered for " + beginTimeout.String(), Follows: fault.Wait}

// beginOn finds a server that is frozen, whose connections stay open.
func beginOn(ctx context.Context, conn Conn, options TxOptions) error {
	limited, cancel := context.WithTimeout(ctx, beginTimeout)
	defer cancel()
	err := conn.Begin(limited, options)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return errSilent
	}
	return err
}

// Begin starts a transaction. The context covers only this call.
func (db *DB) Begin(ctx context.Context, options TxOptions) (*Tx, error) {
	return db.begin(ctx, options, !db.dryRun)
}

// inspect starts a transaction that changes nothing, and creates no database either.
func (db *DB) inspect(ctx context.Context) (*Tx, error) {
	return db.begin(ctx, TxOptions{ReadOnly: true}, false)
}

// Exec runs a statement in a transaction of its own, and returns how many rows it matched.
func (db *DB) Exec(ctx context.Context, statement *Statement, args record.Value) (int64, error) {
	tx, err := db.Begin(ctx, TxOptions{})
	if err != nil {
		return 0, err
	}
	defer tx.Rollback()
	matched, err := tx.Exec(ctx, statement, args)
	if err != nil {
		return 0, err
	}
	return matched, tx.Commit(ctx)
}

// Query streams a query's rows from a read-only transaction, which ends when they are closed.
func (db *DB) Query(ctx context.Context, statement *Statement, args record.Value) (*Rows, error) {
	tx, err := db.Begin(ctx, TxOptions{ReadOnly: true, query: statement})
	if err != nil {
		return nil, err
	}
	rows, err := tx.Query(ctx, statement, args)
	if err != nil {
		tx.Rollback()
		return nil, err
	}
	rows.ownsTx = true
	return rows, nil
}

// Describe prepares a statement without running it. It returns the result's columns,
// except from MySQL, whose driver does not tell them.
func (db *DB) Describe(ctx context.Context, statement *Statement) ([]*Column, error) {
	tx, err := db.beginPreparing(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	_, columns, err := tx.conn.Describe(ctx, statement.sql)
	return columns, blameless(err)
}

// describeParameters prepares a statement without running it, and returns its parameters.
func (db *DB) describeParameters(ctx context.Context, statement *Statement) ([]*Column, error) {
	tx, err := db.beginPreparing(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	if _, _, err := tx.conn.Describe(ctx, statement.sql); err != nil {
		return nil, blameless(err)
	}
	return db.readParameters(ctx, tx.conn, statement)
}

func (db *DB) beginPreparing(ctx context.Context) (*Tx, error) {
	// MySQL does not even prepare a write in a read-only transaction.
	return db.begin(ctx, TxOptions{ReadOnly: db.Dialect() != MySQL}, false)
}

// Table reads a table's description from the catalogue.
func (db *DB) Table(ctx context.Context, name string) (*Table, error) {
	tx, err := db.inspect(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	schema, bare := splitName(name)
	table, err := tx.conn.Table(ctx, schema, bare)
	if errors.Is(err, ErrNoTable) {
		missing := &Error{Message: fmt.Sprintf("%s has no table %q", db, name), Follows: fault.NeedsPerson, Cause: ErrNoTable}
		return nil, fault.Hint(missing, "create the table, or check its name and the user's privileges")
	}
	if err != nil {
		return nil, fmt.Errorf("read the columns of %s: %w", name, blameless(err))
	}
	table.Name = name
	return table, table.checkTransactions()
}

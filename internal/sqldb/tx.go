package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// rollbackTimeout bounds a rollback. After it the connection is closed, which rolls back too.
const rollbackTimeout = 5 * time.Second

// TxOptions say what kind of transaction to begin.
type TxOptions struct {
	ReadOnly bool
	// Application is the name that the transaction bears on the server. See Contend.
	Application string

	query *Statement // that DB.Query has begun it for
}

// Tx is a transaction that sees what others have committed, for one goroutine at a time.
//
// A call that fails spoils it. MySQL and SQLite roll back by themselves after some
// errors, and would then commit each further statement on its own.
type Tx struct {
	db      *DB
	conn    Conn
	options TxOptions
	spoilt  error
}

var errEnded = errors.New("the transaction has ended")

func (tx *Tx) spoil(err error) error {
	if err != nil && tx.spoilt == nil {
		tx.spoilt = fmt.Errorf("the transaction has failed: %w", blameless(err))
	}
	return err
}

// Exec runs a statement with the fields of args as its parameters, and returns how many rows it matched.
func (tx *Tx) Exec(ctx context.Context, statement *Statement, args record.Value) (int64, error) {
	cells, err := tx.bind(ctx, statement, args)
	if err != nil {
		return 0, tx.spoil(err)
	}
	matched, err := tx.conn.Exec(ctx, statement.sql, cells)
	return matched, tx.failed(statement, err)
}

// Query runs a query, whose rows must be closed before the next call.
func (tx *Tx) Query(ctx context.Context, statement *Statement, args record.Value) (*Rows, error) {
	cells, err := tx.bind(ctx, statement, args)
	if err != nil {
		return nil, tx.spoil(err)
	}
	cursor, err := tx.conn.Query(ctx, statement.sql, cells)
	if err != nil {
		return nil, tx.failed(statement, err)
	}
	return newRows(tx, cursor)
}

// failed also forgets the parameters' types, since a table may have changed.
func (tx *Tx) failed(statement *Statement, err error) error {
	if err != nil {
		statement.parameters.Store(nil)
	}
	return tx.spoil(err)
}

func (tx *Tx) bind(ctx context.Context, statement *Statement, args record.Value) ([]Cell, error) {
	if tx.spoilt != nil {
		return nil, tx.spoilt
	}
	if tx.options.ReadOnly {
		if err := statement.checkQuery(); err != nil {
			return nil, err
		}
	}
	if known := statement.parameters.Load(); known != nil {
		if row, err := appendArguments(nil, *known, args, tx.db.zone); err == nil {
			return Row(row).Cells(nil), nil
		}
	}
	// A column may have changed its type, so only fresh parameters may blame the values.
	parameters, err := tx.db.readParameters(ctx, tx.conn, statement)
	if err != nil {
		return nil, err
	}
	statement.parameters.Store(&parameters)
	row, err := appendArguments(nil, parameters, args, tx.db.zone)
	return Row(row).Cells(nil), err
}

// Commit ends the transaction. If the answer is lost, the error is fault.ErrInDoubt.
func (tx *Tx) Commit(ctx context.Context) error {
	if err := cmp.Or(tx.spoilt, ctx.Err()); err != nil {
		tx.Rollback()
		return err
	}
	conn := tx.conn
	tx.conn = nil
	tx.spoilt = errEnded
	err := conn.Commit(ctx)
	if err == nil {
		tx.db.release(conn)
		return nil
	}
	var answer *Error
	answered := errors.As(err, &answer) && conn.Reusable()
	conn.Close()
	if answered {
		return fmt.Errorf("commit to %s: %w", tx.db, blameless(err))
	}
	return fault.Mark(fault.InDoubt, fmt.Errorf("commit to %s: %w: %w", tx.db, fault.ErrInDoubt, err))
}

// Rollback ends the transaction, unless it has ended.
func (tx *Tx) Rollback() {
	conn := tx.conn
	if conn == nil {
		return
	}
	tx.conn = nil
	tx.spoilt = errEnded
	ctx, cancel := context.WithTimeout(context.Background(), rollbackTimeout)
	defer cancel()
	if !conn.Reusable() || conn.Run(ctx, "ROLLBACK") != nil {
		conn.Close()
		return
	}
	tx.db.release(conn)
}

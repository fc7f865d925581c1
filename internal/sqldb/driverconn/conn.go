// Package driverconn has what the dialects share whose drivers are made for database/sql.
// It uses a driver's connection directly, since sqldb has its own pool and transactions.
package driverconn

import (
	"context"
	"database/sql/driver"
	"errors"

	"kafka-adapter/internal/sqldb"
)

// Driver is what differs between the drivers.
type Driver interface {
	// Classify gives an error of the driver's its class.
	Classify(error) error
	// Argument returns a cell that is not NULL as the driver takes it.
	Argument(sqldb.Cell) driver.Value
	// Column describes a column of a result, from the name of its type.
	Column(name, declared string) *sqldb.Column
	// Cell returns a value that is not NULL. It may append the data to room.
	Cell(room []byte, value driver.Value, column *sqldb.Column) sqldb.Cell
}

// Raw is a driver's connection.
type Raw interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Validator
}

// Conn is the part of a sqldb.Conn that runs statements.
type Conn struct {
	Raw    Raw
	Driver Driver
}

func (c *Conn) classify(err error) error {
	if err == nil {
		return nil
	}
	return c.Driver.Classify(err)
}

// Arguments returns cells as the driver takes them.
func (c *Conn) Arguments(cells []sqldb.Cell) []driver.NamedValue {
	args := make([]driver.NamedValue, len(cells))
	for i, cell := range cells {
		args[i].Ordinal = i + 1
		if cell.Type != sqldb.Null {
			args[i].Value = c.Driver.Argument(cell)
		}
	}
	return args
}

// Run implements sqldb.Conn.
func (c *Conn) Run(ctx context.Context, sql string) error {
	_, err := c.Exec(ctx, sql, nil)
	return err
}

// Commit implements sqldb.Conn.
func (c *Conn) Commit(ctx context.Context) error { return c.Run(ctx, "COMMIT") }

// Exec implements sqldb.Conn.
func (c *Conn) Exec(ctx context.Context, sql string, cells []sqldb.Cell) (int64, error) {
	result, err := c.Raw.ExecContext(ctx, sql, c.Arguments(cells))
	if !errors.Is(err, driver.ErrSkip) {
		return c.matched(result, err)
	}
	statement, err := c.Prepare(ctx, sql)
	if err != nil {
		return 0, err
	}
	defer statement.Close()
	return c.ExecPrepared(ctx, statement, cells)
}

// Prepare returns a statement that the caller closes.
func (c *Conn) Prepare(ctx context.Context, sql string) (driver.Stmt, error) {
	statement, err := c.Raw.PrepareContext(ctx, sql)
	return statement, c.classify(err)
}

// ExecPrepared is Exec for what Prepare returned.
func (c *Conn) ExecPrepared(ctx context.Context, statement driver.Stmt, cells []sqldb.Cell) (int64, error) {
	return c.matched(statement.(driver.StmtExecContext).ExecContext(ctx, c.Arguments(cells)))
}

func (c *Conn) matched(result driver.Result, err error) (int64, error) {
	if err != nil {
		return 0, c.classify(err)
	}
	n, err := result.RowsAffected()
	return n, c.classify(err)
}

// Query implements sqldb.Conn.
func (c *Conn) Query(ctx context.Context, sql string, cells []sqldb.Cell) (sqldb.Cursor, error) {
	args := c.Arguments(cells)
	rows, err := c.Raw.QueryContext(ctx, sql, args)
	if err == nil {
		return newCursor(c, rows, nil), nil
	}
	if !errors.Is(err, driver.ErrSkip) {
		return nil, c.classify(err)
	}
	statement, err := c.Prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	rows, err = statement.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err != nil {
		statement.Close()
		return nil, c.classify(err)
	}
	return newCursor(c, rows, statement), nil
}

// Reusable implements sqldb.Conn.
func (c *Conn) Reusable() bool { return c.Raw.IsValid() }

// Close implements sqldb.Conn.
func (c *Conn) Close() { _ = c.Raw.Close() }

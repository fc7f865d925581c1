package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io/fs"
	"os"
	"strconv"

	modernc "modernc.org/sqlite"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/driverconn"
)

type conn struct {
	driverconn.Conn
	path string
	file fs.FileInfo // nil in memory
}

// extras is what the driver's connection has beyond database/sql.
type extras interface {
	ColumnInfo(query string) ([]modernc.ColumnInfo, error)
	Status(op modernc.DBStatusOp, reset bool) (current, high int, err error)
}

// Reusable is false for a stand-in, and once the file has been removed or replaced.
func (c *conn) Reusable() bool {
	now, err := os.Stat(c.path)
	return err == nil && c.file != nil && os.SameFile(c.file, now) && c.Conn.Reusable()
}

// Begin takes the lock for writing at once, since waiting for it later can deadlock.
func (c *conn) Begin(ctx context.Context, options sqldb.TxOptions) error {
	if c.file != nil && !c.Reusable() {
		return &sqldb.Error{Message: "the file has been replaced", Follows: fault.Wait}
	}
	if options.ReadOnly {
		return c.Run(ctx, "PRAGMA query_only = 1; BEGIN")
	}
	return c.Run(ctx, "PRAGMA query_only = 0; BEGIN IMMEDIATE")
}

func (c *conn) Describe(_ context.Context, sql string) (parameters, columns []*sqldb.Column, err error) {
	infos, err := c.Raw.(extras).ColumnInfo(sql)
	if err != nil {
		return nil, nil, c.Driver.Classify(err)
	}
	for _, info := range infos {
		columns = append(columns, c.Driver.Column(info.Name, info.DeclType))
	}
	return nil, columns, nil
}

func (c *conn) Write(ctx context.Context, runs []sqldb.Run, deferred bool) error {
	prepared := map[string]driver.Stmt{}
	defer func() {
		for _, statement := range prepared {
			statement.Close()
		}
	}()
	// The driver would start a goroutine for each row to watch a context that can end.
	endless := context.WithoutCancel(ctx)
	exec := func(ctx context.Context, sql string, args []sqldb.Cell) (int64, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if prepared[sql] == nil {
			statement, err := c.Prepare(ctx, sql)
			if err != nil {
				return 0, err
			}
			prepared[sql] = statement
		}
		matched, err := c.ExecPrepared(endless, prepared[sql], args)
		if err != nil || deferred {
			return matched, err
		}
		return matched, c.checkDeferred()
	}
	for _, run := range runs {
		if err := driverconn.WriteEach(ctx, run, exec); err != nil {
			return err
		}
	}
	return c.checkDeferred()
}

func (c *conn) checkDeferred() error {
	unresolved, _, err := c.Raw.(extras).Status(modernc.DBStatusDeferredFKs, false)
	if err != nil {
		return c.Driver.Classify(err)
	}
	if unresolved > 0 {
		return &sqldb.Error{Message: "a deferred FOREIGN KEY constraint failed", Follows: fault.BadData}
	}
	return nil
}

func (c *conn) Table(ctx context.Context, schema, name string) (*sqldb.Table, error) {
	const columns = `SELECT name, type, "notnull" AND dflt_value IS NULL, pk, hidden FROM pragma_table_xinfo(?, ?) WHERE hidden <> 1`
	rows, err := sqldb.Strings(ctx, c, columns, name, cmp.Or(schema, "main"))
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, sqldb.ErrNoTable
	}
	table := &sqldb.Table{Quoted: syntax.QuoteTable(schema, name), RowByRow: true}
	key := map[int]string{}
	for _, row := range rows {
		column := c.Driver.Column(row[0], row[1])
		column.Required = row[2] == "1"
		column.Generated = row[4] != "0"
		table.Columns = append(table.Columns, column)
		if place, _ := strconv.Atoi(row[3]); place > 0 {
			key[place] = column.Name
		}
	}
	for place := range len(key) {
		table.Key = append(table.Key, key[place+1])
	}
	if len(key) > 0 {
		table.Unique = append(table.Unique, table.Key)
	}
	listed, err := sqldb.Strings(ctx, c, `SELECT schema, name, type FROM pragma_table_list(?)`, name)
	if err != nil {
		return nil, err
	}
	for _, row := range listed {
		table.Schema, table.Bare = row[0], row[1]
		table.View = row[2] == "view"
	}
	table.Uncounted = table.View
	const indexes = `SELECT l.name, i.name, l.partial OR i.name IS NULL FROM pragma_index_list(?) l, pragma_index_info(l.name) i
		WHERE l."unique" AND l.origin <> 'pk' ORDER BY l.name, i.seqno`
	rows, err = sqldb.Strings(ctx, c, indexes, name)
	table.AddUnique(rows)
	return table, err
}

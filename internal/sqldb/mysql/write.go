package mysql

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/driverconn"
)

// The most that one statement for many rows carries.
const (
	bulkBytes = 256 << 10
	bulkCells = 30_000
)

// Write has nothing to defer, since MySQL checks each row at once.
func (c *conn) Write(ctx context.Context, runs []sqldb.Run, _ bool) error {
	for _, run := range runs {
		var err error
		switch {
		case run.Op == sqldb.Execute:
			err = driverconn.WriteEach(ctx, run, c.execExactly)
		case run.Bulk && run.Op == sqldb.Insert:
			err = c.insert(ctx, run, "")
		// With a second unique key, this would overwrite whichever row has that one.
		case run.Bulk && run.Op == sqldb.Upsert && run.MatchIsOnlyKey() && len(run.Others) > 0:
			set := run.List(run.Others, ", ", func(name string) string { return name + " = VALUES(" + name + ")" })
			err = c.insert(ctx, run, " ON DUPLICATE KEY UPDATE "+set)
		default:
			err = driverconn.WriteEach(ctx, run, c.Exec)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) insert(ctx context.Context, run sqldb.Run, end string) error {
	tuple := "(" + run.Placeholders(0, len(run.Columns)) + ")"
	var cells []sqldb.Cell
	for rows := run.Rows; len(rows) > 0; {
		cells = cells[:0]
		n := 0
		for size := 0; n < len(rows) && size < bulkBytes && len(cells) < bulkCells; n++ {
			cells = rows[n].Cells(cells)
			size += len(rows[n])
		}
		sql := run.InsertInto() + " VALUES " + tuple + strings.Repeat(","+tuple, n-1) + end
		if _, err := c.Conn.Exec(ctx, sql, cells); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// execExactly runs a user's statement, whose columns are unknown, and refuses what the server says that it has cut.
func (c *conn) execExactly(ctx context.Context, sql string, args []sqldb.Cell) (int64, error) {
	matched, err := c.Exec(ctx, sql, args)
	if err != nil {
		return 0, err
	}
	warnings, err := sqldb.Strings(ctx, &c.Conn, "SHOW WARNINGS")
	for _, warning := range warnings {
		number, _ := strconv.Atoi(warning[1])
		if slices.Contains(changedValue, number) {
			return 0, &sqldb.Error{Message: warning[2], Code: code(number), Follows: fault.BadData}
		}
	}
	return matched, err
}

package mysql

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"kafka-adapter/internal/sqldb"
)

// drainRows is how many unread rows Close reads to keep the connection, before it gives that up.
const drainRows = 1000

func (c *conn) Exec(ctx context.Context, sql string, args []sqldb.Cell) (int64, error) {
	sql, args = spellDecimals(sql, args)
	return c.Conn.Exec(ctx, sql, args)
}

// spellDecimals puts decimals into the statement. The driver would quote them, and
// the server calculates with quoted numbers in floating point.
func spellDecimals(sql string, args []sqldb.Cell) (string, []sqldb.Cell) {
	if !slices.ContainsFunc(args, isDecimal) {
		return sql, args
	}
	var spelled strings.Builder
	var others []sqldb.Cell
	for token := range syntax.Tokens(sql) {
		if token == "?" {
			if isDecimal(args[0]) {
				token = "(" + string(args[0].Data) + ")"
			} else {
				others = append(others, args[0])
			}
			args = args[1:]
		}
		spelled.WriteString(token)
	}
	return spelled.String(), others
}

func isDecimal(cell sqldb.Cell) bool { return cell.Type == sqldb.Decimal }

func (c *conn) Query(ctx context.Context, sql string, args []sqldb.Cell) (sqldb.Cursor, error) {
	holders, err := c.json.read(ctx, &c.Conn)
	if err != nil {
		return nil, err
	}
	sql, args = spellDecimals(sql, args)
	ctx, cancel := context.WithCancel(ctx)
	rows, err := c.Conn.Query(ctx, sql, args)
	if err != nil {
		cancel()
		return nil, err
	}
	holders.mark(rows.Columns(), sql)
	return &cursor{rows, cancel}, nil
}

type cursor struct {
	sqldb.Cursor
	cancel context.CancelFunc
}

// Close spares the driver's, which reads every remaining row.
func (c *cursor) Close() error {
	defer c.cancel()
	for n := 0; ; n++ {
		if n == drainRows {
			c.cancel()
		}
		_, err := c.Next()
		if errors.Is(err, io.EOF) {
			return c.Cursor.Close()
		}
		if err != nil {
			_ = c.Cursor.Close()
			return err
		}
	}
}

package postgres

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"

	"github.com/jackc/pgx/v5/pgconn"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
)

// drainRows is how many unread rows Close reads to keep the connection, before it gives that up.
const drainRows = 1000

type cursor struct {
	conn    *conn
	reader  *pgconn.ResultReader
	cancel  context.CancelFunc
	columns []*sqldb.Column
	cells   []sqldb.Cell
	ahead   bool // the reader is at a row that Next has not returned
	done    bool
}

func (c *cursor) Columns() []*sqldb.Column { return c.columns }

func (c *cursor) advance() error {
	if c.done || c.reader.NextRow() {
		return nil
	}
	c.done = true
	_, err := c.reader.Close()
	return c.conn.classify(err)
}

func (c *cursor) Next() ([]sqldb.Cell, error) {
	if !c.ahead {
		if err := c.advance(); err != nil {
			return nil, err
		}
	}
	c.ahead = false
	if c.done {
		return nil, io.EOF
	}
	c.cells = c.cells[:0]
	for i, data := range c.reader.Values() {
		cell := sqldb.Cell{Type: c.columns[i].Type, Data: data}
		if data == nil {
			cell.Type = sqldb.Null
		}
		if cell.Type == sqldb.Bytes {
			var err error
			cell.Data, err = hex.AppendDecode(nil, bytes.TrimPrefix(data, []byte(`\x`)))
			if err != nil || !bytes.HasPrefix(data, []byte(`\x`)) {
				return nil, fault.Refuse("the server does not send bytes in hexadecimal", "set its bytea_output to hex")
			}
		}
		c.cells = append(c.cells, cell)
	}
	return c.cells, nil
}

func (c *cursor) Close() error {
	defer c.cancel()
	for n := 0; !c.done; n++ {
		if n == drainRows {
			c.cancel()
		}
		if err := c.advance(); err != nil {
			return err
		}
	}
	return nil
}

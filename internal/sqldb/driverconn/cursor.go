package driverconn

import (
	"database/sql/driver"
	"errors"
	"io"

	"kafka-adapter/internal/sqldb"
)

type cursor struct {
	conn      *Conn
	rows      driver.Rows
	statement driver.Stmt // closed with the rows, if there is one
	columns   []*sqldb.Column
	values    []driver.Value
	cells     []sqldb.Cell
	rooms     [][64]byte
	done      bool
}

func newCursor(conn *Conn, rows driver.Rows, statement driver.Stmt) *cursor {
	c := &cursor{conn: conn, rows: rows, statement: statement}
	for i, name := range rows.Columns() {
		declared := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		c.columns = append(c.columns, conn.Driver.Column(name, declared))
	}
	c.values = make([]driver.Value, len(c.columns))
	c.cells = make([]sqldb.Cell, len(c.columns))
	c.rooms = make([][64]byte, len(c.columns))
	return c
}

func (c *cursor) Columns() []*sqldb.Column { return c.columns }

func (c *cursor) Next() ([]sqldb.Cell, error) {
	if c.done {
		return nil, io.EOF
	}
	err := c.rows.Next(c.values)
	if errors.Is(err, io.EOF) {
		c.done = true // SQLite would start the query again
		return nil, io.EOF
	}
	if err != nil {
		return nil, c.conn.classify(err)
	}
	for i, value := range c.values {
		c.cells[i] = sqldb.Cell{}
		if value != nil {
			c.cells[i] = c.conn.Driver.Cell(c.rooms[i][:0], value, c.columns[i])
		}
	}
	return c.cells, nil
}

func (c *cursor) Close() error {
	err := c.rows.Close()
	if c.statement != nil {
		err = errors.Join(err, c.statement.Close())
	}
	return c.conn.classify(err)
}

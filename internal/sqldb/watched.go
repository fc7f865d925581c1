package sqldb

import (
	"context"
	"sync/atomic"
)

// serverConn is a connection to a server, which can freeze.
type serverConn interface {
	Conn
	Contender
}

// watchedConn keeps a vigil over each call that waits for the server. Begin has a timeout instead.
type watchedConn struct {
	inner   serverConn
	db      *DB
	options TxOptions // of the open transaction
	// abandoned says that a vigil has ended a call.
	abandoned atomic.Bool
}

func (db *DB) connect(ctx context.Context, create bool) (Conn, error) {
	conn, err := db.dialect.Connect(ctx, create)
	if server, ok := conn.(serverConn); ok {
		return &watchedConn{inner: server, db: db}, err
	}
	return conn, err
}

func (c *watchedConn) do(ctx context.Context, call func(context.Context) error) error {
	ctx, v := c.watch(ctx)
	defer v.end()
	v.enter()
	return v.leave(call(ctx))
}

func (c *watchedConn) Begin(ctx context.Context, options TxOptions) error {
	c.options = options
	return c.inner.Begin(ctx, options)
}

func (c *watchedConn) Commit(ctx context.Context) error { return c.do(ctx, c.inner.Commit) }

func (c *watchedConn) Run(ctx context.Context, sql string) error {
	return c.do(ctx, func(ctx context.Context) error { return c.inner.Run(ctx, sql) })
}

func (c *watchedConn) Exec(ctx context.Context, sql string, args []Cell) (matched int64, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		matched, err = c.inner.Exec(ctx, sql, args)
		return err
	})
	return matched, err
}

func (c *watchedConn) Describe(ctx context.Context, sql string) (parameters, columns []*Column, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		parameters, columns, err = c.inner.Describe(ctx, sql)
		return err
	})
	return parameters, columns, err
}

func (c *watchedConn) Table(ctx context.Context, schema, name string) (table *Table, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		table, err = c.inner.Table(ctx, schema, name)
		return err
	})
	return table, err
}

func (c *watchedConn) Write(ctx context.Context, runs []Run, deferred bool) error {
	return c.do(ctx, func(ctx context.Context) error { return c.inner.Write(ctx, runs, deferred) })
}

func (c *watchedConn) Session(ctx context.Context) (session int64, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		session, err = c.inner.Session(ctx)
		return err
	})
	return session, err
}

func (c *watchedConn) Blockers(ctx context.Context, waiter int64, application string) (blockers []Blocker, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		blockers, err = c.inner.Blockers(ctx, waiter, application)
		return err
	})
	return blockers, err
}

func (c *watchedConn) End(ctx context.Context, session int64) error {
	return c.do(ctx, func(ctx context.Context) error { return c.inner.End(ctx, session) })
}

func (c *watchedConn) Reusable() bool { return !c.abandoned.Load() && c.inner.Reusable() }

func (c *watchedConn) Close() { c.inner.Close() }

func (c *watchedConn) Query(ctx context.Context, sql string, args []Cell) (Cursor, error) {
	ctx, v := c.watch(ctx)
	v.enter()
	cursor, err := c.inner.Query(ctx, sql, args)
	if err := v.leave(err); err != nil {
		v.end()
		return nil, err
	}
	return watchedCursor{cursor, v}, nil
}

type watchedCursor struct {
	Cursor
	vigil *vigil
}

func (c watchedCursor) Next() ([]Cell, error) {
	c.vigil.enter()
	cells, err := c.Cursor.Next()
	return cells, c.vigil.leave(err)
}

func (c watchedCursor) Close() error {
	defer c.vigil.end()
	c.vigil.enter()
	return c.vigil.leave(c.Cursor.Close())
}

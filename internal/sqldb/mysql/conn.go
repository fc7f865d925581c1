package mysql

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/driverconn"
)

type conn struct {
	driverconn.Conn
	json        *jsonColumns
	application string // whose mark the session bears
	zone        *time.Location
	offset      string // the session's time_zone
}

// mark starts the name of a lock that a session holds only to show its application,
// since MySQL has no other label that a second session can read. Its id follows.
func mark(application string) string {
	return fmt.Sprintf("kafka-adapter %.12x ", sha256.Sum256([]byte(application)))
}

func (c *conn) Begin(ctx context.Context, options sqldb.TxOptions) error {
	if err := c.setClock(ctx, time.Now()); err != nil {
		return err
	}
	if options.Application != c.application {
		sql := fmt.Sprintf("DO RELEASE_LOCK(CONCAT('%s', CONNECTION_ID())), GET_LOCK(CONCAT('%s', CONNECTION_ID()), 0)",
			mark(c.application), mark(options.Application))
		if err := c.Run(ctx, sql); err != nil {
			return err
		}
		c.application = options.Application
	}
	if options.ReadOnly {
		return c.Run(ctx, "START TRANSACTION READ ONLY")
	}
	return c.Run(ctx, "START TRANSACTION")
}

// setClock gives the session the zone's present offset, so that NOW() and a column's default show the zone's
// time. A server knows a zone's name only if its tables were loaded, and would then show one hour twice.
func (c *conn) setClock(ctx context.Context, now time.Time) error {
	now = now.In(c.zone)
	offset := now.Format("-07:00")
	if offset == c.offset {
		return nil
	}
	if err := c.Run(ctx, "SET time_zone = '"+offset+"'"); err != nil {
		return err
	}
	_, seconds := now.Zone()
	c.offset = offset
	c.Driver = values{shift: time.Duration(seconds) * time.Second}
	return nil
}

func (c *conn) Commit(ctx context.Context) error {
	err := c.Conn.Commit(ctx)
	// A server that is going away may answer with an error although it has committed.
	if fault.Classify(err) == fault.Wait {
		c.Close()
	}
	return err
}

func (c *conn) Describe(ctx context.Context, sql string) (parameters, columns []*sqldb.Column, err error) {
	statement, err := c.Prepare(ctx, sql)
	if err != nil {
		return nil, nil, err
	}
	_ = statement.Close()
	return nil, nil, c.checkProcedures(ctx, sql)
}

func (c *conn) Session(ctx context.Context) (int64, error) {
	rows, err := sqldb.Strings(ctx, &c.Conn, "SELECT CONNECTION_ID()")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}

// Blockers needs the privilege PROCESS.
func (c *conn) Blockers(ctx context.Context, waiter int64, application string) ([]sqldb.Blocker, error) {
	const sql = `SELECT DISTINCT p.id, CONCAT(p.user, ', ', p.host), IS_USED_LOCK(CONCAT(?, p.id)) IS NOT NULL
		FROM %s w
		JOIN information_schema.innodb_trx waiting ON waiting.trx_id = w.requesting_%[2]s
		JOIN information_schema.innodb_trx holding ON holding.trx_id = w.blocking_%[2]s
		JOIN information_schema.processlist p ON p.id = holding.trx_mysql_thread_id
		WHERE waiting.trx_mysql_thread_id = %[3]d`
	version, err := sqldb.Strings(ctx, &c.Conn, "SELECT VERSION()")
	if err != nil {
		return nil, err
	}
	query := fmt.Sprintf(sql, "performance_schema.data_lock_waits", "engine_transaction_id", waiter)
	if strings.Contains(version[0][0], "MariaDB") {
		query = fmt.Sprintf(sql, "information_schema.innodb_lock_waits", "trx_id", waiter)
	}
	rows, err := sqldb.Strings(ctx, &c.Conn, query, mark(application))
	return sqldb.ParseBlockers(rows), err
}

func (c *conn) End(ctx context.Context, session int64) error {
	err := c.Run(ctx, fmt.Sprintf("KILL CONNECTION %d", session))
	var answer *sqldb.Error
	if errors.As(err, &answer) && answer.Code == code(1094) { // it has ended by itself
		return nil
	}
	return err
}

package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
)

type conn struct {
	pg       *pgconn.PgConn
	schema   string
	readOnly bool // the transaction was begun so
}

func (c *conn) Begin(ctx context.Context, options sqldb.TxOptions) error {
	sql := "BEGIN ISOLATION LEVEL READ COMMITTED"
	c.readOnly = options.ReadOnly
	if options.ReadOnly {
		sql += " READ ONLY"
	}
	if options.Application != "" {
		sql += "; SET LOCAL application_name = " + literal(applicationName(options.Application))
	}
	if c.schema != "" {
		sql += "; SELECT set_config('search_path', " + literal(c.schema) + ", true)"
	}
	return c.Run(ctx, sql)
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// applicationName keeps names apart that the server would cut to 63 bytes of ASCII.
func applicationName(name string) string {
	plain := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, name)
	if plain == name && len(name) <= 63 {
		return name
	}
	return fmt.Sprintf("%.46s %.8x", plain, sha256.Sum256([]byte(name)))
}

func (c *conn) Commit(ctx context.Context) error {
	results, err := c.pg.Exec(ctx, "COMMIT").ReadAll()
	if err == nil && results[0].CommandTag.String() != "COMMIT" {
		return &sqldb.Error{Message: "the server rolled the transaction back, since it had failed", Follows: fault.Wait}
	}
	var answer *pgconn.PgError
	if errors.As(err, &answer) && strings.HasPrefix(answer.Code, "08") {
		// It is a pool that answers, and it has lost the server.
		return fault.Mark(fault.Wait, err)
	}
	return c.classify(err)
}

func (c *conn) Run(ctx context.Context, sql string) error {
	return c.classify(c.pg.Exec(ctx, sql).Close())
}

func (c *conn) Exec(ctx context.Context, sql string, args []sqldb.Cell) (int64, error) {
	tag, err := c.pg.ExecParams(ctx, sql, appendValues(nil, args), nil, nil, nil).Close()
	return tag.RowsAffected(), c.classify(err)
}

func appendValues(dst [][]byte, cells []sqldb.Cell) [][]byte {
	for _, cell := range cells {
		dst = append(dst, text(cell))
	}
	return dst
}

// text returns a cell as the server reads it, and nil only for NULL.
func text(cell sqldb.Cell) []byte {
	switch {
	case cell.Type == sqldb.Null:
		return nil
	case cell.Type == sqldb.Bytes:
		return hex.AppendEncode([]byte(`\x`), cell.Data)
	case cell.Data == nil:
		return []byte{}
	}
	return cell.Data
}

func (c *conn) Query(ctx context.Context, sql string, args []sqldb.Cell) (sqldb.Cursor, error) {
	ctx, cancel := context.WithCancel(ctx)
	reader := c.pg.ExecParams(ctx, sql, appendValues(nil, args), nil, nil, nil)
	rows := &cursor{conn: c, reader: reader, cancel: cancel, columns: resultColumns(reader.FieldDescriptions())}
	// Reading ahead makes a query that fails at once fail here.
	if err := rows.advance(); err != nil {
		cancel()
		return nil, err
	}
	rows.ahead = true
	return rows, nil
}

func (c *conn) Describe(ctx context.Context, sql string) (parameters, columns []*sqldb.Column, err error) {
	description, err := c.pg.Prepare(ctx, "", sql, nil)
	if err != nil {
		return nil, nil, c.classify(err)
	}
	for _, oid := range description.ParamOIDs {
		parameters = append(parameters, column("", oid, -1))
	}
	return parameters, resultColumns(description.Fields), nil
}

func (c *conn) Reusable() bool { return !c.pg.IsClosed() && !c.pg.IsBusy() }

func (c *conn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.pg.Close(ctx)
}

func (c *conn) Session(ctx context.Context) (int64, error) {
	rows, err := sqldb.Strings(ctx, c, "SELECT pg_backend_pid()")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}

func (c *conn) Blockers(ctx context.Context, waiter int64, application string) ([]sqldb.Blocker, error) {
	const sql = `SELECT pid, concat_ws(', ', usename, nullif(application_name, ''), host(client_addr), state), (application_name = $2)::int
		FROM pg_stat_activity WHERE pid = ANY (pg_blocking_pids($1))`
	rows, err := sqldb.Strings(ctx, c, sql, strconv.FormatInt(waiter, 10), applicationName(application))
	return sqldb.ParseBlockers(rows), err
}

func (c *conn) End(ctx context.Context, session int64) error {
	return c.Run(ctx, fmt.Sprintf("SELECT pg_terminate_backend(%d)", session))
}

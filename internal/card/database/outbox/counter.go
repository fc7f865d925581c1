package outbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
)

// The counter table has a row for each outbox, with the number of the last batch whose rows were finished.
const counterTable = "kafka_adapter_outboxes"

func counterDDL(table string) string {
	return "CREATE TABLE IF NOT EXISTS " + table +
		" (outbox varchar(255) NOT NULL PRIMARY KEY, format_version integer NOT NULL, register_topic varchar(255) NOT NULL, batch bigint NOT NULL)"
}

// counter is one outbox's row there, as the owner of a register uses it.
type counter struct {
	table            *Table
	outbox, register string
}

// count is what that row holds. It is zero if there is no row.
type count struct {
	version  int64
	register string
	batch    int64
}

func (c counter) arguments(batch int64) []record.Field {
	return []record.Field{
		{Name: "outbox", Value: record.NewText(c.outbox)},
		{Name: "register", Value: record.NewText(c.register)},
		{Name: "batch", Value: record.NewInt(batch)},
	}
}

func (c counter) read(ctx context.Context) (count, error) {
	rows, err := c.table.query(ctx, c.table.db, "SELECT format_version, register_topic, batch FROM "+c.table.counters+" WHERE outbox = :outbox", c.arguments(0)...)
	if errors.Is(err, sqldb.ErrNoTable) {
		return count{}, nil
	}
	if err != nil {
		return count{}, err
	}
	defer rows.Close()
	row, err := rows.Next()
	if errors.Is(err, io.EOF) {
		return count{}, nil
	}
	return count{version: integer(row, "format_version"), register: text(row, "register_topic"), batch: integer(row, "batch")}, err
}

// open returns the row, and makes it if no batch has been sent yet.
func (c counter) open(ctx context.Context, sent int64) (count, error) {
	found, err := c.read(ctx)
	if err != nil || found != (count{}) {
		return found, err
	}
	if err := c.createTable(ctx); err != nil || sent > 0 {
		return found, err
	}
	sql := insertion(c.table.counters, ":outbox", ":register", 0)
	if _, err := c.table.exec(ctx, c.table.db, sql, c.arguments(0)...); err != nil && !errors.Is(err, sqldb.ErrDuplicate) {
		return found, err
	}
	return c.read(ctx)
}

func (c counter) createTable(ctx context.Context) error {
	// IF NOT EXISTS would not do, since it needs the right to create tables.
	_, err := c.table.exec(ctx, c.table.db, "UPDATE "+c.table.counters+" SET batch = batch WHERE 1 = 0")
	if !errors.Is(err, sqldb.ErrNoTable) {
		return err
	}
	ddl := counterDDL(c.table.counters)
	_, err = c.table.exec(ctx, c.table.db, ddl)
	switch {
	case errors.Is(err, sqldb.ErrDenied):
		return fault.Hint(err, "have this run, and grant SELECT, INSERT and UPDATE on the table: %s", ddl)
	case errors.Is(err, sqldb.ErrDuplicate): // another outbox's owner was making it too
		return nil
	}
	return err
}

// advance moves it to a batch from the one before, and reports whether it was there.
func (c counter) advance(ctx context.Context, tx *sqldb.Tx, batch int64) (bool, error) {
	sql := "UPDATE " + c.table.counters + " SET batch = batch + 1 WHERE outbox = :outbox AND register_topic = :register AND batch = :batch"
	matched, err := c.table.exec(ctx, tx, sql, c.arguments(batch-1)...)
	return matched == 1, err
}

// check fails unless the row is at this batch. The fix is the statement that puts it there.
func (c counter) check(found count, batch int64) error {
	accept := fmt.Sprintf("UPDATE %s SET register_topic = %s, batch = %d WHERE outbox = %s", c.table.counters, literal(c.register), batch, literal(c.outbox))
	const resend = "remove the rows that were sent already, unless they are to go out again, and then run: "
	switch {
	case found == count{}:
		return stop(fmt.Sprintf("%s has no row for it, though %s notes batch %d: this is another database, or one that was restored", counterTable, c.register, batch),
			"check the URL; to go on here, "+resend+insertion(c.table.counters, literal(c.outbox), literal(c.register), batch))
	case found.version != formatVersion:
		return stop(fmt.Sprintf("its row in %s has version %d, and this release reads %d", counterTable, found.version, formatVersion), "use the release that wrote it")
	case found.register != c.register:
		return stop(fmt.Sprintf("it is sent under another -TID, whose register is %s, and two would each send its rows", found.register),
			"use that -TID; to change it, stop the other process in good order, and then run: "+accept)
	case found.batch < batch:
		return stop(fmt.Sprintf("the database is at batch %d, and %s at %d: the database was restored, and may hold rows that were sent", found.batch, c.register, batch),
			resend+accept)
	case found.batch > batch:
		return stop(fmt.Sprintf("the database is at batch %d, and %s at %d: this is another Kafka cluster, or that topic was lost", found.batch, c.register, batch),
			"check -SRV; to go on here, "+resend+accept)
	}
	return nil
}

func insertion(table, outbox, register string, batch int64) string {
	return fmt.Sprintf("INSERT INTO %s (outbox, format_version, register_topic, batch) VALUES (%s, %d, %s, %d)",
		table, outbox, formatVersion, register, batch)
}

// literal quotes text in a statement that is shown to a person.
func literal(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

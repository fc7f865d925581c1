package outbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kafka-adapter/internal/sqldb"
)

// markSeparator stands between the table and the column in the key of an outbox that marks its rows.
const markSeparator = " set "

// claim is open, but fails if another register takes the same rows. A key holds the column
// that is marked, so one table may have several rows in the counter table.
func (c counter) claim(ctx context.Context, sent int64) (count, error) {
	// The first look keeps a newcomer from leaving a row that would stop the rightful owner.
	if err := c.checkRivals(ctx); err != nil {
		return count{}, err
	}
	found, err := c.open(ctx, sent)
	if err != nil {
		return count{}, err
	}
	// Of two that start at once, at least the later one finds the other's row now.
	return found, c.checkRivals(ctx)
}

func (c counter) checkRivals(ctx context.Context) error {
	others, err := c.others(ctx)
	if err != nil {
		return err
	}
	for _, other := range others {
		if c.table.sharesRows(other.outbox) {
			return stop(fmt.Sprintf("its rows are sent as outbox %q under another -TID, whose register is %s, and two would each send them", other.outbox, other.register),
				fmt.Sprintf("keep one map with all the outputs; to replace the other, stop it in good order, and then run: DELETE FROM %s WHERE outbox = %s",
					c.table.counters, literal(other.outbox)))
		}
	}
	return nil
}

// others lists the counters that have another key and another register. Those of one register have one owner at a time.
func (c counter) others(ctx context.Context) (others []counter, _ error) {
	sql := "SELECT outbox, register_topic FROM " + c.table.counters + " WHERE outbox <> :outbox ORDER BY outbox"
	rows, err := c.table.query(ctx, c.table.db, sql, c.arguments(0)...)
	if errors.Is(err, sqldb.ErrNoTable) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	all, err := rows.All()
	if err != nil {
		return nil, err
	}
	for _, row := range all {
		other := counter{table: c.table, outbox: text(row, "outbox"), register: text(row, "register_topic")}
		if other.register != c.register {
			others = append(others, other)
		}
	}
	return others, nil
}

// sharesRows reports whether the outbox with this key takes the same rows. Two that mark different columns do not.
func (t *Table) sharesRows(key string) bool {
	mark, marks := strings.CutPrefix(key, t.name+markSeparator)
	return key == t.name || marks && (t.mark == "" || t.mark == mark)
}

package outbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
)

const (
	// listLength is how many ids one statement names. Longer ranges than minRange get a statement of their own.
	listLength = 250
	minRange   = 64
	// maxCount is where the counting of waiting rows stops.
	maxCount = 1_000_000
)

// Settings are the keys of an outbox's card.
type Settings struct {
	Table, ID string
	// Mark is the column that gets the time at which a row was sent, or "" if the row is deleted.
	Mark string
	Poll time.Duration
}

// Table is an outbox in its database.
type Table struct {
	Settings
	db *sqldb.DB
	id *sqldb.Column
	// key names it in the register and in the counter table.
	key string
	// name and mark are the table, without its schema, and Mark as the catalogue has them, however the card spells them.
	name, mark string
	// counters is the counter table as SQL. It is in the table's own schema, where every map that takes these rows looks.
	counters string
	// These are pieces of SQL: the rows that wait, and the start of what finishes some of them.
	waiting, finishing string
}

// FindTable reads the catalogue, and refuses a table whose rows could not be told apart.
func FindTable(ctx context.Context, db *sqldb.DB, s Settings) (*Table, error) {
	found, err := db.Table(ctx, s.Table)
	if err != nil {
		return nil, err
	}
	const shared = ", so a second map could send the same rows under another name"
	switch {
	case found.View:
		return nil, fault.Refuse("outbox "+s.Table+" is a view or a foreign table"+shared, "name the table that holds the rows")
	case found.PartOf != "":
		return nil, fault.Refuse("outbox "+s.Table+" is a part of table "+found.PartOf+shared, "name that table")
	}
	schema := db.Quote(found.Schema) + "."
	quoted := schema + db.Quote(found.Bare)
	t := &Table{
		Settings: s, db: db, key: found.Bare, name: found.Bare, counters: schema + counterTable,
		waiting: quoted, finishing: "DELETE FROM " + quoted + " WHERE ",
	}
	t.id, err = found.Column(s.ID)
	if err != nil {
		return nil, fault.Refuse(fmt.Sprintf("outbox %s has no column %s", s.Table, s.ID), "name its primary key with id")
	}
	isID := func(key []string) bool { return slices.Equal(key, []string{t.id.Name}) }
	switch {
	case !isID(found.Key) && !slices.ContainsFunc(found.Unique, isID):
		return nil, fault.Refuse(fmt.Sprintf("column %s of outbox %s is not unique, so a row could be removed unsent", t.id.Name, s.Table),
			"make it the primary key, or name that with id")
	case !slices.Contains([]sqldb.Type{sqldb.Integer, sqldb.Decimal, sqldb.Text}, t.id.Type):
		return nil, fault.Refuse(fmt.Sprintf("column %s of outbox %s is neither a number nor text", t.id.Name, s.Table), "use a number that the database counts up")
	case s.Mark == "":
		return t, nil
	}
	mark, err := found.Column(s.Mark)
	if err != nil || mark.Required || !slices.Contains([]sqldb.Type{sqldb.Timestamp, sqldb.Instant, sqldb.Text, sqldb.Any}, mark.Type) || mark == t.id {
		return nil, fault.Refuse(fmt.Sprintf("outbox %s has no column %s for a time that may be NULL", s.Table, s.Mark), "add one without a default, or use done: delete")
	}
	unsent := db.Quote(mark.Name) + " IS NULL"
	t.mark = mark.Name
	t.key += markSeparator + mark.Name
	t.waiting += " WHERE " + unsent
	// A server's clock is in the database's zone, and fits any column even in the hour that autumn repeats. SQLite's is in UTC.
	now := "CURRENT_TIMESTAMP"
	if db.Dialect() == sqldb.SQLite {
		now = ":now"
	}
	t.finishing = fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s AND ", quoted, db.Quote(mark.Name), now, unsent)
	return t, nil
}

// IDName returns the id column's name as the database spells it.
func (t *Table) IDName() string { return t.id.Name }

// runner is a database or one of its transactions.
type runner interface {
	Query(context.Context, *sqldb.Statement, record.Value) (*sqldb.Rows, error)
	Exec(context.Context, *sqldb.Statement, record.Value) (int64, error)
}

func (t *Table) query(ctx context.Context, on runner, sql string, arguments ...record.Field) (*sqldb.Rows, error) {
	st, err := t.db.Parse(sql)
	if err != nil {
		return nil, err
	}
	return on.Query(ctx, st, record.NewObject(arguments))
}

func (t *Table) exec(ctx context.Context, on runner, sql string, arguments ...record.Field) (matched int64, err error) {
	st, err := t.db.Parse(sql)
	if err != nil {
		return 0, err
	}
	return on.Exec(ctx, st, record.NewObject(arguments))
}

func (t *Table) inOrder(columns string) string {
	return fmt.Sprintf("SELECT %s FROM %s ORDER BY %s", columns, t.waiting, t.db.Quote(t.id.Name))
}

// All reads every row that waits.
func (t *Table) All(ctx context.Context) (*sqldb.Rows, error) {
	return t.query(ctx, t.db, t.inOrder("*"))
}

// after is a query for the rows that wait behind an id.
func (t *Table) after(id int64) string {
	joint := "WHERE"
	if t.Mark != "" {
		joint = "AND"
	}
	return fmt.Sprintf("SELECT * FROM %s %s %s > %d ORDER BY %[3]s", t.waiting, joint, t.db.Quote(t.id.Name), id)
}

// lowest returns the id of the first row that waits, or "".
func (t *Table) lowest(ctx context.Context) (string, error) {
	rows, err := t.query(ctx, t.db, t.inOrder(t.db.Quote(t.id.Name))+" LIMIT 1")
	if err != nil {
		return "", err
	}
	found, err := rows.All()
	if len(found) == 0 {
		return "", err
	}
	return text(found[0], t.id.Name), nil
}

// count returns how many rows wait.
func (t *Table) count(ctx context.Context) (int64, error) {
	rows, err := t.query(ctx, t.db, fmt.Sprintf("SELECT count(*) AS n FROM (SELECT 1 AS one FROM %s LIMIT %d) waiting", t.waiting, maxCount))
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	row, err := rows.Next()
	return integer(row, "n"), err
}

func integer(row record.Value, column string) int64 {
	n, _ := strconv.ParseInt(text(row, column), 10, 64) // the column holds whole numbers
	return n
}

func text(row record.Value, column string) string {
	cell, _ := row.Get(column)
	spelled, _ := record.AppendText(nil, cell) // the column holds numbers or text
	return string(spelled)
}

// finish deletes or marks exactly these rows.
func (t *Table) finish(ctx context.Context, tx *sqldb.Tx, ids *idSet) error {
	var finished int64
	for condition, arguments := range t.conditions(ids) {
		if t.Mark != "" {
			arguments = append(arguments, record.Field{Name: "now", Value: record.NewTime(time.Now().UTC().Truncate(time.Second))})
		}
		matched, err := t.exec(ctx, tx, t.finishing+condition, arguments...)
		if err != nil {
			return err
		}
		finished += matched
	}
	switch sent := ids.count(); {
	case finished > sent:
		return stop(fmt.Sprintf("the ids of %d rows that were sent match %d rows", sent, finished), "make column "+t.id.Name+" unique")
	case finished < sent:
		return t.checkGone(ctx, tx, ids)
	}
	return nil
}

// conditions yields WHERE clauses that between them match the ids.
func (t *Table) conditions(ids *idSet) iter.Seq2[string, []record.Field] {
	column := t.db.Quote(t.id.Name)
	return func(yield func(string, []record.Field) bool) {
		var numbers []string
		for _, r := range ids.Ranges {
			first, last := r[0], r[1]
			if last-first >= minRange {
				// InnoDB locks the row after a range too. That is the last one here, and not one that the application has yet to commit.
				if !yield(fmt.Sprintf("%s >= %d AND %[1]s < %[3]d", column, first, last), nil) {
					return
				}
				first = last
			}
			for i := range last - first + 1 {
				numbers = append(numbers, strconv.FormatInt(first+i, 10))
			}
		}
		for list := range slices.Chunk(numbers, listLength) {
			if !yield(column+" IN ("+strings.Join(list, ",")+")", nil) {
				return
			}
		}
		for list := range slices.Chunk(ids.IDs, listLength) {
			names, arguments := t.parameters(list)
			if !yield(column+" IN ("+strings.Join(names, ",")+")", arguments) {
				return
			}
		}
	}
}

func (t *Table) parameters(ids []string) (names []string, arguments []record.Field) {
	for i, id := range ids {
		value := record.NewText(id)
		if number, ok := record.ParseNumber(id); ok && t.id.Type != sqldb.Text {
			value = number
		}
		name := "id" + strconv.Itoa(i)
		names, arguments = append(names, ":"+name), append(arguments, record.Field{Name: name, Value: value})
	}
	return names, arguments
}

// checkGone tells rows that somebody else has removed from rows that a trigger or a policy keeps, which would be sent for ever.
func (t *Table) checkGone(ctx context.Context, tx *sqldb.Tx, ids *idSet) error {
	rows, err := t.query(ctx, tx, fmt.Sprintf("%s LIMIT %d", t.inOrder(t.db.Quote(t.id.Name)), maxRows))
	if err != nil {
		return err
	}
	defer rows.Close()
	sent := ids.members()
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if id := text(row, t.id.Name); sent[id] {
			return stop(fmt.Sprintf("the row with the %s %s was sent, but the database keeps it waiting", t.id.Name, record.Excerpt(id)),
				"remove the trigger or the policy that does so")
		}
	}
}

// stop is a failure that no waiting will mend.
func stop(problem, fix string) error {
	return fault.Mark(fault.NeedsPerson, fault.Hint(fault.New(fault.SourceDown, "%s", problem), "%s", fix))
}

package database

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/work"
)

// The offsets table is a stored format. testdata/offsets-1.sql is its golden form.
const (
	offsetsName   = "kafka_adapter_offsets"
	offsetsFormat = 1
)

// offsetsDDL has gaps for the type of a name, and for that of long text.
const offsetsDDL = `CREATE TABLE IF NOT EXISTS ` + offsetsName + ` (
  reader %[1]s NOT NULL,
  topic %[1]s NOT NULL,
  partition_id INTEGER NOT NULL,
  format INTEGER NOT NULL,
  version BIGINT NOT NULL,
  topic_id VARCHAR(64) NOT NULL,
  next_offset BIGINT NOT NULL,
  leader_epoch INTEGER NOT NULL,
  pending %[2]s NOT NULL,
  PRIMARY KEY (reader, topic, partition_id)
)%[3]s`

// folderRow is the place of a folder's one row, which lists files and has no offset.
var folderRow = work.FileOrigin("")

// position is a row of the offsets table.
type position struct {
	// version rises with each claim and each commit, so that a former owner's commit finds no row.
	version int64
	topicID string
	next    work.Position
	// asides holds the verdicts on the messages before next that were set aside, until the input has stored that they were.
	asides map[int64]verdict
	files  []string
}

// pending is the JSON in the column of that name.
type pending struct {
	SetAside map[int64]verdict `json:"set_aside,omitempty"`
	Files    []string          `json:"files,omitempty"`
}

// verdict is why a message was set aside.
type verdict struct {
	Code   fault.Kind `json:"code"`
	Reason string     `json:"reason"`
}

func (v verdict) cause() error {
	return fault.Recurring(fault.Mark(fault.BadData, fault.New(v.Code, "%s", v.Reason)))
}

// rowKey is the primary key of the offsets table.
type rowKey struct {
	reader string
	work.Partition
}

// offsetsTable reads and writes the rows of the offsets table.
type offsetsTable struct {
	handle                                *sqldb.DB
	lock, folders, insert, update, remove *sqldb.Statement
}

func newOffsetsTable(handle *sqldb.DB) (*offsetsTable, error) {
	const (
		columns = "reader, topic, partition_id, format, version, topic_id, next_offset, leader_epoch, pending"
		byKey   = " WHERE reader = :reader AND topic = :topic AND partition_id = :partition_id"
	)
	var failure error
	parse := func(sql string) *sqldb.Statement {
		statement, err := handle.Parse(sql)
		failure = cmp.Or(failure, err)
		return statement
	}
	t := &offsetsTable{
		handle:  handle,
		lock:    parse("SELECT " + columns + " FROM " + offsetsName + byKey + handle.ForUpdate()),
		folders: parse("SELECT " + columns + " FROM " + offsetsName + " WHERE partition_id = :partition_id ORDER BY reader"),
		insert:  parse("INSERT INTO " + offsetsName + " (" + columns + ") VALUES (:" + strings.ReplaceAll(columns, ", ", ", :") + ")"),
		update: parse("UPDATE " + offsetsName + " SET version = :version, topic_id = :topic_id, next_offset = :next_offset," +
			" leader_epoch = :leader_epoch, pending = :pending" + byKey + " AND version = :former_version"),
		remove: parse("DELETE FROM " + offsetsName + byKey),
	}
	return t, failure
}

func offsetsDefinition(dialect sqldb.Name) string {
	if dialect == sqldb.MySQL { // whose default is to take Orders for orders
		return fmt.Sprintf(offsetsDDL, "VARCHAR(360)", "LONGTEXT", " ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin")
	}
	return fmt.Sprintf(offsetsDDL, "TEXT", "TEXT", "")
}

// create makes the table if it is missing.
func (t *offsetsTable) create(ctx context.Context) error {
	_, err := t.handle.Table(ctx, offsetsName)
	if !errors.Is(err, sqldb.ErrNoTable) {
		return err
	}
	definition := offsetsDefinition(t.handle.Dialect())
	statement, err := t.handle.Parse(definition)
	if err != nil {
		return err
	}
	_, err = t.handle.Exec(ctx, statement, record.Value{})
	if err == nil {
		return nil
	}
	if _, again := t.handle.Table(ctx, offsetsName); again == nil {
		return nil // another process has made it meanwhile
	}
	if errors.Is(err, sqldb.ErrDenied) {
		return fault.Hint(fmt.Errorf("cannot create the table %s: %w", offsetsName, err),
			"have its owner run this, and grant SELECT, INSERT, UPDATE and DELETE on it: %s", strings.Join(strings.Fields(definition), " "))
	}
	return err
}

// take locks a row and reads it. It waits for a commit that is in doubt.
func (t *offsetsTable) take(ctx context.Context, tx *sqldb.Tx, key rowKey) (at position, found bool, err error) {
	err = tx.Contend(ctx, patience, func(ctx context.Context) error {
		rows, err := t.read(ctx, tx, t.lock, key)
		for _, row := range rows {
			at, found = row, true
		}
		return err
	})
	return at, found, err
}

func (t *offsetsTable) read(ctx context.Context, tx *sqldb.Tx, query *sqldb.Statement, key rowKey) (map[string]position, error) {
	rows, err := tx.Query(ctx, query, record.NewObject(key.fields()))
	if err != nil {
		return nil, err
	}
	all, err := rows.All()
	if err != nil {
		return nil, err
	}
	byReader := map[string]position{}
	for _, row := range all {
		reader, _ := row.Get("reader")
		byReader[reader.Text()], err = decodePosition(row)
		if err != nil {
			return nil, fault.Mark(fault.NeedsPerson, fmt.Errorf("the row of %s in %s: %w", reader.Text(), offsetsName, err))
		}
	}
	return byReader, nil
}

func decodePosition(row record.Value) (position, error) {
	text := func(column string) string {
		value, _ := row.Get(column)
		return value.Text()
	}
	number := func(column string) int64 {
		value, _ := row.Get(column)
		whole, _ := value.Decimal()
		return whole.IntPart()
	}
	if format := number("format"); format != offsetsFormat {
		return position{}, fault.Hint(fmt.Errorf("it has format %d, and this release reads %d", format, offsetsFormat), "run the release that wrote it")
	}
	var notes pending
	if err := json.Unmarshal([]byte(text("pending")), &notes); err != nil {
		return position{}, fmt.Errorf("its column pending cannot be read: %w", err)
	}
	return position{
		version: number("version"), topicID: text("topic_id"), asides: notes.SetAside, files: notes.Files,
		next: work.Position{Offset: number("next_offset"), Epoch: int32(number("leader_epoch"))},
	}, nil
}

// errFenced means that a row is not as this process left it.
var errFenced = fault.Sentinel(fault.InDoubt, "the position in "+offsetsName+" has changed: another process has taken over, or the database was restored")

// putAll stores rows whose versions are one above those of the stored rows. Version 1 is a new row.
func (t *offsetsTable) putAll(ctx context.Context, tx *sqldb.Tx, reader string, rows map[work.Partition]position) error {
	return tx.Contend(ctx, patience, func(ctx context.Context) error {
		for _, p := range logpos.Sorted(rows) {
			if err := t.put(ctx, tx, rowKey{reader, p}, rows[p]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *offsetsTable) put(ctx context.Context, tx *sqldb.Tx, key rowKey, at position) error {
	notes, err := json.Marshal(pending{SetAside: at.asides, Files: at.files})
	if err != nil {
		return err
	}
	row := record.NewObject(append(key.fields(),
		record.Field{Name: "format", Value: record.NewInt(offsetsFormat)},
		record.Field{Name: "version", Value: record.NewInt(at.version)},
		record.Field{Name: "former_version", Value: record.NewInt(at.version - 1)},
		record.Field{Name: "topic_id", Value: record.NewText(at.topicID)},
		record.Field{Name: "next_offset", Value: record.NewInt(at.next.Offset)},
		record.Field{Name: "leader_epoch", Value: record.NewInt(int64(at.next.Epoch))},
		record.Field{Name: "pending", Value: record.ViewText(notes)},
	))
	statement := t.update
	if at.version == 1 {
		statement = t.insert
	}
	matched, err := tx.Exec(ctx, statement, row)
	if errors.Is(err, sqldb.ErrDuplicate) || err == nil && matched == 0 {
		return errFenced
	}
	return err
}

func (t *offsetsTable) drop(ctx context.Context, tx *sqldb.Tx, key rowKey) error {
	_, err := tx.Exec(ctx, t.remove, record.NewObject(key.fields()))
	return err
}

func (k rowKey) fields() []record.Field {
	return []record.Field{
		{Name: "reader", Value: record.NewText(k.reader)},
		{Name: "topic", Value: record.NewText(k.Topic)},
		{Name: "partition_id", Value: record.NewInt(int64(k.Index))},
	}
}

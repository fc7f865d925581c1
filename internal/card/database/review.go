package database

import (
	"fmt"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
)

// reading is an input or a call that reads a database.
type reading interface {
	// Reads returns its SQL, or the name of its table.
	Reads() (db *Database, sql string)
}

// Review implements card.Reviewer.
func (out *output) Review(d *card.Deck) error {
	if first := card.Own[*output](d)[0]; first.db.Name != out.db.Name {
		return out.spec.Blame(fault.Refuse(fmt.Sprintf("it writes to %s, and %s to %s, but two databases cannot commit as one", out.db, first.spec, first.db),
			"give each database a map of its own"))
	}
	written := []string{tableName(words(out.target.Table))}
	if out.target.Write == sqldb.Execute {
		written = tablesWritten(out.target.Statement)
	}
	for _, c := range d.Cards() {
		reader, ok := c.(reading)
		if !ok {
			continue
		}
		db, sql := reader.Reads()
		if !db.samePlace(out.db) {
			continue
		}
		for _, table := range tablesRead(sql) {
			if slices.ContainsFunc(written, func(name string) bool { return sameTable(name, table) }) {
				return out.spec.Blame(fault.Refuse(fmt.Sprintf("the map reads the table %s and writes it too, so a burst could miss what the one before it wrote", table),
					"let the database decide, with write: upsert or a statement such as INSERT ... WHERE NOT EXISTS"))
			}
		}
	}
	return nil
}

// samePlace reports whether two entries are known to be one database.
func (db *Database) samePlace(other *Database) bool {
	return db.Name == other.Name || db.settings.url != "" && db.settings.url == other.settings.url
}

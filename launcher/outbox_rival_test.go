//go:build unix

package launcher_test

import (
	"fmt"
	"strings"
	"testing"

	"kafka-adapter/internal/test/dbtest"
)

func (s shop) startOn(table string) *running {
	text := strings.Replace(outboxMap, "outbox: events", "outbox: '"+table+"'", 1)
	return start(s.test, s.watchOf(fmt.Sprintf(text, s.db.URL, "done: delete")))
}

func TestAnOutboxHasOneOwnerHoweverItIsSpelt(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		var spellings []string
		switch s.db.Kind {
		case dbtest.SQLite:
			spellings = []string{"EVENTS", "main.events"}
		case dbtest.Postgres, dbtest.PgBouncer:
			spellings = []string{"EVENTS", s.db.Rows(t, "SELECT current_schema()")[0] + ".events"}
		default:
			spellings = []string{s.db.Rows(t, "SELECT DATABASE()")[0] + ".events"}
		}
		s.insert(1, "a")
		owner := s.start("done: delete")
		s.awaitEmpty()
		first := s.group
		s.group += "-second"
		for _, table := range spellings {
			s.startOn(table).failsWith("under another -TID")
		}
		s.startOn(`"events"`).failsWith("has no table")
		s.start("done: {set: sent_at}").failsWith("under another -TID")

		// Those that were refused have left nothing that stops the owner.
		owner.stop()
		s.group = first
		s.insert(2, "b")
		owner = s.start("done: delete")
		s.awaitEmpty()
		owner.stop()

		s.group += "-second"
		s.obey(s.startOn(spellings[0]), "under another -TID")
		s.insert(3, "c")
		s.startOn(spellings[0])
		s.awaitOutput("a b c")
	})
}

func TestTwoMapsMayMarkDifferentColumnsOfAnOutbox(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		s.db.Exec(t, "ALTER TABLE events ADD copied_at timestamp NULL", insertion(1, "a"))
		s.start("done: {set: sent_at}").awaitMessages(1)
		s.group += "-second"
		s.start("done: {set: copied_at}").awaitMessages(1)
		s.awaitOutput("a a")
	})
}

func TestAnOutboxHasOneOwnerWhateverTheDefaultSchema(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		elsewhere := *s.db
		table := "public.events"
		switch s.db.Kind {
		case dbtest.SQLite:
			t.Skip("it has one schema")
		case dbtest.MariaDB:
			elsewhere = *dbtest.New(t, s.db.Kind)
			table = s.db.Name + ".events"
		default:
			s.db.Exec(t, "CREATE SCHEMA other")
			elsewhere.URL += "?currentSchema=other"
		}
		s.insert(1, "a")
		s.start("done: delete")
		s.awaitEmpty()
		s.group += "-second"
		s.db = &elsewhere
		s.startOn(table).failsWith("under another -TID")
	})
}

func TestAViewOrAPartitionIsNoOutbox(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		s.db.Exec(t, "CREATE VIEW waiting AS SELECT * FROM events")
		s.startOn("waiting").failsWith("is a view")
		if s.db.Kind == dbtest.Postgres {
			s.db.Exec(t, "CREATE TABLE whole (id integer PRIMARY KEY) PARTITION BY RANGE (id)", "CREATE TABLE part PARTITION OF whole DEFAULT")
			s.startOn("part").failsWith("is a part of table whole")
		}
	})
}

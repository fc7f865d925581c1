package launcher_test

import (
	"fmt"
	"testing"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/dialects"
	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// hold runs a statement in a transaction that stays open, so that others wait for its locks.
func (s shop) hold(sql string) (release func()) {
	db, err := dialects.Open(sqldb.Settings{URL: s.db.URL})
	must(s.test, err)
	s.test.Cleanup(db.Close)
	tx, err := db.Begin(s.test.Context(), sqldb.TxOptions{})
	must(s.test, err)
	s.test.Cleanup(tx.Rollback)
	statement, err := db.Parse(sql)
	must(s.test, err)
	_, err = tx.Exec(s.test.Context(), statement, record.Value{})
	must(s.test, err)
	return tx.Rollback
}

// awaitStatements waits until the server is at work on so many statements that have this word.
func (s shop) awaitStatements(word string, count int) {
	sql := "SELECT pid FROM pg_stat_activity WHERE state = 'active' AND pid <> pg_backend_pid() AND query LIKE '%%%s%%'"
	if s.db.Kind == dbtest.MariaDB {
		sql = "SELECT id FROM information_schema.processlist WHERE id <> CONNECTION_ID() AND info LIKE '%%%s%%'"
	}
	kafkatest.Eventually(s.test, "a statement with "+word, func() bool { return len(s.db.Rows(s.test, fmt.Sprintf(sql, word))) >= count })
}

func TestWatchesWaitOutAServerThatFreezesInAStatement(t *testing.T) {
	t.Parallel()
	const storing = `
databases: {shop: {url: %q}}
inputs: [{name: m, kafka: -SRV $SRV -TP $IN -GID $GROUP-store -AOR earliest, format: text}]
outputs: [{database: shop, table: orders, rule: '{id: 1, body: m.value}'}]`
	const asking = `
databases: {shop: {url: %q}}
inputs: [{name: m, kafka: -SRV $SRV -TP $IN -GID $GROUP-ask -AOR earliest, format: text}]
outputs: [{kafka: -SRV $SRV -TP $FAILED, format: text, rule: 'DBLOOKUP("select ''x'' as word, %s as nap", "shop").word'}]`
	for kind, nap := range map[dbtest.Kind]string{dbtest.Postgres: "pg_sleep(8)", dbtest.PgBouncer: "pg_sleep(8)", dbtest.MariaDB: "sleep(8)"} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := newShop(t, kafkatest.ForState(t), dbtest.Alone(t, kind))
			s.db.Exec(t, "CREATE TABLE orders (id integer PRIMARY KEY, body varchar(20))", insertion(1, "a"))
			releaseEvent := s.hold("UPDATE events SET body = 'held'")
			releaseOrder := s.hold("INSERT INTO orders VALUES (1, 'held')")
			s.put(0, "b")
			sender := s.start("done: delete")
			storer := start(t, s.watchOf(fmt.Sprintf(storing, s.db.URL)))
			s.awaitStatements("DELETE", 1)
			s.awaitStatements("orders", 1)
			asker := start(t, s.watchOf(fmt.Sprintf(asking, s.db.URL, nap)))
			s.awaitStatements("sleep(8)", 1)

			thaw := s.db.Server.Freeze(t)
			for _, r := range []*running{asker, sender, storer} {
				r.awaitState(launcher.StateOutage)
			}
			thaw()
			releaseEvent()
			releaseOrder()

			s.awaitEmpty()
			s.insert(1, "c")
			s.awaitOutput("a c")
			for _, r := range []*running{asker, storer} {
				r.awaitMessages(1)
				r.awaitState(launcher.StateRunning)
			}
			equal(t, "the orders", s.db.Rows(t, "SELECT * FROM orders"), words("1|b"))
			equal(t, "the answers", s.values(s.failed), words("x"))
		})
	}
}

func TestAWriteThatGetsNoAnswerShowsAsAnOutage(t *testing.T) {
	t.Parallel()
	s := newShop(t, kafkatest.ForState(t), dbtest.Alone(t, dbtest.Postgres))
	s.insert(1, "a")
	release := s.hold("UPDATE events SET body = 'held'")
	r := s.start("done: delete")
	contains(t, r.awaitState(launcher.StateOutage).Reason, "has not finished a statement")
	release()
	s.awaitEmpty()
	r.awaitState(launcher.StateRunning)
	s.awaitOutput("a")
}

func TestALookUpThatGetsNoAnswerLeavesNoWatchGreen(t *testing.T) {
	t.Parallel()
	const asking = `
databases: {shop: {url: %q}}
inputs: [{name: m, kafka: -SRV $SRV -TP $IN -GID $GROUP-ask -AOR earliest, format: text}]
outputs: [{kafka: -SRV $SRV -TP $FAILED, format: text, rule: 'DBLOOKUP("select body from events", "shop").body'}]`
	const refreshing = `
databases: {shop: {url: %q}}
inputs:
  - {name: m, kafka: -SRV $SRV -TP $IN -GID $GROUP-refresh -AOR earliest, format: text}
  - {name: events, database: shop, query: select * from events, index: id, refresh: 100ms}
outputs: [{kafka: -SRV $SRV -TP $FAILED, format: text, rule: 'DBLOOKUP("select null as nothing", "shop").nothing'}]`
	s := newShop(t, kafkatest.ForState(t), dbtest.Alone(t, dbtest.Postgres))
	s.insert(1, "a")
	asker := start(t, s.watchOf(fmt.Sprintf(asking, s.db.URL)))
	refresher := start(t, s.watchOf(fmt.Sprintf(refreshing, s.db.URL)))
	asker.awaitState(launcher.StateRunning)
	refresher.awaitState(launcher.StateRunning)
	release := s.hold("LOCK TABLE events")
	s.put(0, "b")
	contains(t, asker.awaitState(launcher.StateOutage).Reason, "DBLOOKUP: database shop: the server has not finished a statement")
	stale := refresher.await("a stale table", func(w launcher.WatchStatus) bool { return w.Tables[0].Stale })
	contains(t, stale.Reason, "look-up table events is stale: its refresh has not ended")
	equal(t, "the state of a watch whose own look-up is answered", stale.State, launcher.StateRunning)
	release()
	asker.awaitMessages(1)
	asker.awaitState(launcher.StateRunning)
	refresher.await("a current table", func(w launcher.WatchStatus) bool { return !w.Tables[0].Stale })
	equal(t, "the answers", s.values(s.failed), words("a"))
}

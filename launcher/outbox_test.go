//go:build unix

package launcher_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/dialects"
	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

func init() { kafkatest.AtExit(dbtest.Stop) }

const outboxMap = `
databases: {shop: {url: %q}}
inputs: [{name: event, database: shop, outbox: events, poll: 10ms, %s}]
outputs:
  - kafka: -SRV $SRV -TP $OUT -TID $GROUP
    format: text
    rule: 'event.value.body == "bad" ? FAIL("a bad row") : event.value.body'`

// shop is a database with an outbox.
type shop struct {
	office
	test *testing.T
	db   *dbtest.Database
}

func eachShop(t *testing.T, test func(t *testing.T, s shop)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *dbtest.Database) { test(t, newShop(t, kafkatest.ForState(t), d)) })
}

func newShop(t *testing.T, broker *kafkatest.Broker, d *dbtest.Database) shop {
	d.Exec(t, "CREATE TABLE events (id integer PRIMARY KEY, body varchar(20), sent_at timestamp NULL)")
	return shop{newOffice(rigOn(t, broker, 1)), t, d}
}

func (s shop) watch(keys string) launcher.Watch {
	w := s.watchOf(fmt.Sprintf(outboxMap, s.db.URL, keys))
	w.Retry.Attempts = 1
	return w
}

func (s shop) start(keys string) *running { return start(s.test, s.watch(keys)) }

func insertion(id int, body string) string {
	return fmt.Sprintf("INSERT INTO events (id, body) VALUES (%d, '%s')", id, body)
}

func (s shop) insert(id int, body string) { s.db.Exec(s.test, insertion(id, body)) }

func (s shop) awaitEmpty() {
	kafkatest.Eventually(s.test, "an empty outbox", func() bool { return len(s.db.Rows(s.test, "SELECT id FROM events")) == 0 })
}

// undo leaves the database as a crash between the two commits, or a restore, would.
func (s shop) undo(batches int, rows ...string) {
	s.db.Exec(s.test, append(rows, fmt.Sprint("UPDATE kafka_adapter_outboxes SET batch = batch - ", batches))...)
}

// obey runs the statement that ends the error of a watch.
func (s shop) obey(r *running, problem string) {
	s.test.Helper()
	r.failsWith(problem)
	_, statement, _ := strings.Cut(fault.HintOf(r.err), "run: ")
	s.db.Exec(s.test, statement)
}

func TestAnOutboxSendsLowerAndReusedIDs(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		s.insert(5, "a")
		r := s.start("done: delete")
		s.awaitEmpty()
		s.insert(2, "b")
		s.awaitEmpty()
		s.insert(2, "c")
		s.awaitEmpty()
		r.stop()
		// The register's last batch has this id too.
		s.insert(2, "d")
		status := s.start("done: delete").awaitMessages(1)
		s.awaitOutput("a b c d")
		equal(t, "the place", fmt.Sprint(status.Partitions[0].Topic, status.Partitions[0].Position, status.Partitions[0].Lag), "events4 0")
	})
}

func TestAnOutboxSendsARowThatCommitsLate(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		if s.db.Kind == dbtest.SQLite {
			t.Skip("it has one writer at a time")
		}
		db, err := dialects.Open(sqldb.Settings{URL: s.db.URL})
		must(t, err)
		defer db.Close()
		late, err := db.Begin(t.Context(), sqldb.TxOptions{})
		must(t, err)
		defer late.Rollback()
		for id, body := range map[int]string{1: "first", 102: "last"} {
			statement, err := db.Parse(insertion(id, body))
			must(t, err)
			_, err = late.Exec(t.Context(), statement, record.Value{})
			must(t, err)
		}
		early := insertion(2, "x")
		for id := 3; id < 102; id++ {
			early += fmt.Sprintf(", (%d, 'x')", id)
		}
		s.db.Exec(t, early)
		r := s.start("done: delete")
		r.awaitMessages(100)
		s.awaitEmpty()
		must(t, late.Commit(t.Context()))
		s.awaitOutput(strings.Repeat("x ", 100) + "first last")
	})
}

func TestALateRowGoesBeforeABacklogThatWasReadAhead(t *testing.T) {
	for _, done := range []string{"delete", "{set: sent_at}"} {
		t.Run(done, func(t *testing.T) {
			eachShop(t, func(t *testing.T, s shop) {
				// The first poll takes the rows up to 101, and the bad one holds them up.
				rows, want := insertion(2, "bad"), ""
				for id := 3; id < 700; id++ {
					rows += fmt.Sprintf(", (%d, '%[1]d')", id)
					want += fmt.Sprint(" ", id)
				}
				s.db.Exec(t, rows)
				r := s.start("done: " + done)
				status := r.await("a block", func(w launcher.WatchStatus) bool { return w.State == launcher.StateBlocked })
				s.insert(1, "late")
				blocked, err := r.Blocked(status.Name, "events:0-0")
				must(t, err)
				_, err = blocked.SkipTo(t.Context(), s.failed)
				must(t, err)
				s.awaitOutput(strings.Replace(want[1:], " 102 ", " late 102 ", 1))
			})
		})
	}
}

func TestABacklogGoesOutOnceAndInOrder(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		// Long rows make several polls of few rows, whose memory is used again.
		const count = 700
		s.db.Exec(t, "ALTER TABLE events ADD COLUMN padding text")
		padding := "repeat('x', 40000)"
		if s.db.Kind == dbtest.SQLite {
			padding = "hex(zeroblob(20000))"
		}
		rows, want := insertion(0, "0"), "0"
		for id := 1; id < count; id++ {
			rows += fmt.Sprintf(", (%d, '%[1]d')", id)
			want += fmt.Sprint(" ", id)
		}
		s.db.Exec(t, rows, "UPDATE events SET padding = "+padding)
		s.start("done: delete")
		s.awaitOutput(want)
		s.awaitEmpty()
	})
}

func TestABacklogDoesNotWaitForTheCommitInterval(t *testing.T) {
	t.Parallel()
	s := newShop(t, kafkatest.ForState(t), dbtest.New(t, dbtest.SQLite))
	s.db.Exec(t, "WITH RECURSIVE n(id) AS (VALUES (1) UNION ALL SELECT id + 1 FROM n WHERE id < 400) "+
		"INSERT INTO events (id, body) SELECT id, hex(zeroblob(20000)) FROM n")
	w := s.watchOf(fmt.Sprintf(strings.Replace(outboxMap, ": event.value.body'", ": event.key'", 1), s.db.URL, "done: delete"))
	w.CommitInterval = time.Hour
	// Each of the first two polls ends at its limit, with 100 rows and then with about 200.
	start(t, w).await("two batches", func(w launcher.WatchStatus) bool { return w.Counters.Messages >= 300 })
}

func TestAnOutboxMarksItsRows(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		s.db.Exec(t, "DROP TABLE events", "CREATE TABLE events (id varchar(9) PRIMARY KEY, body varchar(20), sent_at timestamp NULL)",
			"INSERT INTO events (id, body) VALUES ('007', 'a'), ('o''b', 'b')")
		r := s.start("done: {set: sent_at}")
		r.awaitMessages(2)
		s.insert(7, "c")
		r.awaitMessages(3)
		r.stop()
		s.awaitOutput("a b c")
		equal(t, "the marked rows", s.db.Rows(t, "SELECT body FROM events WHERE sent_at IS NOT NULL ORDER BY body"), words("a b c"))
	})
}

func TestANewOwnerSettlesTheLastBatch(t *testing.T) {
	eachShop(t, func(_ *testing.T, s shop) {
		s.insert(2, "a")
		r := s.start("done: delete")
		s.awaitEmpty()
		r.stop()
		s.undo(1, insertion(2, "a"), insertion(1, "b"))
		s.start("done: {set: sent_at}").failsWith("whose rows are still waiting")
		s.start("done: delete")
		s.awaitEmpty()
		s.awaitOutput("a b")
	})
}

func TestARestoredOutboxStopsItsWatch(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		r := s.start("done: delete")
		for id, body := range words("a b") {
			s.insert(id, body)
			s.awaitEmpty()
		}
		s.undo(2)
		s.insert(0, "a")
		r.failsWith("was restored")
		s.obey(s.start("done: delete"), "was restored")
		equal(t, "the output", s.values(s.out), words("a b"))

		s.db.Exec(t, "DELETE FROM events", "DROP TABLE kafka_adapter_outboxes", insertion(0, "c"))
		s.obey(s.start("done: delete"), "has no row for it")
		r = s.start("done: delete")
		s.awaitEmpty()
		r.stop()

		s.group += "-new"
		s.insert(0, "d")
		s.obey(s.start("done: delete"), "another -TID")
		s.start("done: delete")
		s.awaitOutput("a b c d")
	})
}

func TestABadRowBlocksUntilItIsSkipped(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		s.db.Exec(t, insertion(11, "a"), insertion(12, "bad"), insertion(13, "b"))
		r := s.start("done: delete")
		status := r.await("a block", func(w launcher.WatchStatus) bool { return w.State == launcher.StateBlocked && w.Counters.Messages == 1 })
		contains(t, status.Reason, "events:0-1 (id 12): ")
		equal(t, "the lag", status.Partitions[0].Lag, 2)
		blocked, err := r.Blocked(status.Name, "events:0-1")
		must(t, err)
		skipped, err := blocked.SkipTo(t.Context(), s.failed)
		must(t, err)
		equal(t, "skipped", skipped, true)
		s.awaitEmpty()
		s.awaitOutput("a b")
		equal(t, "the saved row", s.values(s.failed), []string{`{"id":12,"body":"bad","sent_at":null}`})
	})
}

func TestABadRowGoesToTheFailedTopicAndIsNotReplayed(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		s.db.Exec(t, insertion(1, "bad"), insertion(2, "a"))
		r := s.start("done: delete, failed: $FAILED")
		name := r.awaitMessages(2).Name
		s.awaitEmpty()
		s.awaitOutput("a")
		latest, err := r.LatestSetAside(t.Context(), name, s.failed)
		must(t, err)
		equal(t, "the rows set aside", len(latest), 1)
		contains(t, fault.Describe(r.Replay(t.Context(), name, latest[0].Place, false)), "insert it into events again")
	})
}

func TestAnOutboxThatKeepsItsRowsStopsTheWatch(t *testing.T) {
	t.Parallel()
	s := newShop(t, kafkatest.ForState(t), dbtest.New(t, dbtest.SQLite))
	s.db.Exec(t, insertion(1, "a"), "CREATE TRIGGER keep BEFORE DELETE ON events BEGIN SELECT RAISE(IGNORE); END")
	s.start("done: delete").failsWith("keeps it waiting")
	s.start("done: delete").failsWith("keeps it waiting")
	s.start("done: delete, id: body").failsWith("is not unique")
	equal(t, "the output", s.values(s.out), words("a"))
}

// It is not parallel, since the server is shared.
func TestAnOutboxWaitsOutARestart(t *testing.T) {
	s := newShop(t, kafkatest.ForState(t), dbtest.New(t, dbtest.Postgres))
	r := s.start("done: delete, failed: $FAILED")
	s.insert(1, "a")
	r.awaitMessages(1)
	s.db.Restart(t)
	s.insert(1, "b")
	s.awaitOutput("a b")
}

func TestAStandbyTakesAnOutboxFromAnOwnerWhoseCommitWentUnanswered(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.ForState(t).Proxied(t)
	s := newShop(t, broker, dbtest.New(t, dbtest.SQLite))
	frozen := s.start("done: delete")
	s.Broker = s.Direct()
	frozen.awaitPartitions(1)
	standby := s.start("done: delete")
	standby.awaitStandby()

	thaw := proxy.Inject(faultproxy.Rule{Keys: []kmsg.Key{kmsg.EndTxn}, Reply: faultproxy.Hold})
	s.insert(1, "a")
	kafkatest.Await(t, "the commit", thaw.Hit())
	s.awaitOutput("a")
	silence := proxy.Silence()
	s.Evict(t, s.group+".rows")
	s.awaitEmpty()
	standby.awaitPartitions(1)
	s.insert(1, "b")
	standby.awaitMessages(1)
	if err := standby.Pause(standby.Status().Watches[0].Name); err != nil {
		t.Fatal(err)
	}

	// The former owner wakes with id 1 in its last batch.
	s.insert(1, "c")
	silence.Remove()
	thaw.Remove()
	proxy.Cut()
	frozen.awaitStandby()
	standby.stop()
	s.awaitOutput("a b c")
}

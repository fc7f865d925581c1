package acceptance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
)

func eachDatabase(t *testing.T, test func(*testing.T, *dbtest.Database)) {
	t.Parallel()
	dbtest.Each(t, test)
}

func TestARefusedRowIsSetAsideOnceThoughTheProcessDiesBetweenTheTwoCommits(t *testing.T) {
	t.Parallel()
	// The rule fails only in the first process, so a later one would pass message 2 on without its row.
	const flaky = `{database: shop, table: orders, rule: 'm.value == 2 && resource("life") == "first" ? FAIL("not now") : {id: m.value}'}`
	for verb, c := range map[string]struct {
		more string
		args []string
	}{
		"run":    {everything, []string{"run", "m.yaml"}},
		"launch": {"", []string{"launch", "--until-idle", "500ms", "l.yaml"}},
	} {
		t.Run(verb, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *dbtest.Database) {
				r := newTableRig(t, db, c.more, flaky+", "+toTopic, true, "13", "1", "2", "3")
				r.crashBetweenCommits(kmsg.EndTxn, append(c.args, "--set", "life=first")...)
				second := "2 "
				if pending := db.Rows(t, "SELECT pending FROM kafka_adapter_offsets")[0]; strings.Contains(pending, "not now") {
					second = "" // it was part of the commit that was cut short
				} else if !strings.Contains(pending, "lucky") {
					t.Fatalf("the refusal is not stored: %s", pending)
				}
				r.feed("4")
				r.start(append(c.args, "--set", "life=second")...).succeeds()

				r.holds("1 " + second + "3 4")
				equal(t, "the topic", strings.Join(r.messages("%out%"), " "), "1 "+second+"3 4")
				failed := r.records("%failed%")
				equal(t, "the messages in all", len(failed)+len(r.records("%out%")), 5)
				equal(t, "the message set aside", string(failed[0].Value), "13")
				if headers := fmt.Sprintf("%s", failed[0].Headers); !strings.Contains(headers, "lucky") {
					t.Errorf("the reason is lost: %s", headers)
				}
			})
		})
	}
}

func TestWithoutATransactionReadingGoesOnWhereTheTableEnds(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *dbtest.Database) {
		r := newTableRig(t, db, everything, toOrders+", "+toTopic, false, "1", "13", "2")
		r.crashBetweenCommits(kmsg.OffsetCommit, "run", "m.yaml")
		r.feed("3")
		r.run().succeeds()
		r.holds("1 2 3")
		equal(t, "the topic", strings.Join(r.messages("%out%"), " "), "1 2 3")
		equal(t, "the error topic", strings.Join(kafkatest.Values(r.records("%failed%")), " "), "13")
		equal(t, "the offsets", r.offsets(r.group, "%in%"), "4")
	})
}

func TestABundleIsCutWhereTheTableEnds(t *testing.T) {
	t.Parallel()
	const totals = `{name: total, database: shop, table: orders, rule: '{id: sum(map(m, .value))}'}, {kafka: "%to%", format: json, rule: total.id, key: nil}`
	r := newTableRig(t, dbtest.New(t, dbtest.SQLite), everything+" -LMM -LMC 10", totals, true, "1", "2")
	r.crashBetweenCommits(kmsg.EndTxn, "run", "m.yaml")
	r.feed("10", "20")
	r.run().succeeds()
	r.holds("3 30")
	equal(t, "the topic", strings.Join(r.messages("%out%"), " "), "3 30")
}

func TestAResetWritesTheRowsAgain(t *testing.T) {
	t.Parallel()
	for tool, reset := range map[string]func(*tableRig){
		"ours": func(r *tableRig) {
			r.start("offsets", "set", "-SRV", r.broker.Addr(), "-GID", r.group, "--to", "1", "--execute").succeeds()
		},
		"another client": func(r *tableRig) {
			var offsets kadm.Offsets
			offsets.AddOffset(r.topics["%in%"], 0, 1, -1)
			must(r.t, r.broker.Admin(r.t).CommitAllOffsets(r.t.Context(), r.group, offsets))
		},
		"Java's": func(r *tableRig) {
			kafkatest.NeedKafka(r.t, "3.8", "the tool's class")
			kafkatest.Output(r.t, kafkatest.Java(r.t, "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand", "--bootstrap-server", r.broker.Direct().Addr(),
				"--group", r.group, "--topic", r.topics["%in%"], "--reset-offsets", "--to-offset", "1", "--execute"))
		},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			r := newTableRig(t, dbtest.New(t, dbtest.SQLite), everything, toOrders+", "+toTopic, true, "1", "2", "3")
			r.run().succeeds()
			r.broker.Evict(t, r.group)
			reset(r)
			r.run().succeeds()
			r.run().succeeds()
			r.holds("1 2 2 3 3")
		})
	}
}

func TestARestoredDatabaseStopsTheMapUntilAPersonHasChosen(t *testing.T) {
	t.Parallel()
	for choice, want := range map[string]string{"to write the missing rows again": "1 2 3 4", "to do without them": "1 4"} {
		t.Run(choice, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *dbtest.Database) {
				r := newTableRig(t, db, everything, toOrders, false, "1")
				r.run().succeeds()
				restore := r.dump()
				r.feed("2", "3")
				r.run().succeeds()
				restore()

				r.feed("4")
				p := r.run()
				p.fails(exitTargetDown, "restored", "up to offset 1", "committed 3")
				r.holds("1")
				r.follow(p, choice)
				r.run().succeeds()
				r.holds(want)
			})
		})
	}
}

func TestADatabaseThatLacksThePositionStopsTheMap(t *testing.T) {
	t.Parallel()
	r := newTableRig(t, dbtest.New(t, dbtest.SQLite), everything, toOrders, false, "1")
	r.run().succeeds()
	r.db.Exec(t, "DROP TABLE kafka_adapter_offsets")
	r.feed("2")
	p := r.run()
	p.fails(exitTargetDown, "knows nothing", "check the url")
	r.holds("1")
	r.follow(p, "without the earlier rows")
	r.run().succeeds()
	r.holds("1 2")
}

func TestOffsetsThatHaveExpiredRepeatNoRow(t *testing.T) {
	t.Parallel()
	r := newTableRig(t, dbtest.New(t, dbtest.SQLite), everything+" -AOR earliest", toOrders+", "+toTopic, true, "1", "2")
	r.run().succeeds()
	r.broker.Evict(t, r.group)
	deleted, err := r.broker.Admin(t).DeleteGroup(t.Context(), r.group)
	must(t, cmp.Or(err, deleted.Err))
	r.feed("3")
	r.run().succeeds()
	r.holds("1 2 3")
	equal(t, "the topic", strings.Join(r.messages("%out%"), " "), "1 2 3")
}

func TestAMessagesRowsStandOrFallTogether(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *dbtest.Database) {
		db.Exec(t, "CREATE TABLE heads (id INTEGER PRIMARY KEY, size INTEGER)", "CREATE TABLE seen (id INTEGER)")
		const cards = `{database: shop, table: heads, write: upsert, delete: 'len(m.value.lines) == 0', rule: '{id: m.value.id, size: len(m.value.lines)}'},
  {database: shop, table: orders, split: true, rule: 'map(m.value.lines, ({id: #}))'},
  {database: shop, statement: 'INSERT INTO seen (id) VALUES (:id)', rule: '{id: m.value.id}'}`
		r := newTableRig(t, db, everything, cards, false,
			`{"id":1,"lines":[1]}`, `{"id":2,"lines":[2,13]}`, `{"id":3,"lines":[3]}`, `{"id":1,"lines":[4,5]}`, `{"id":3,"lines":[]}`)
		r.run().succeeds()
		r.holds("1 3 4 5")
		equal(t, "the heads", db.Rows(t, "SELECT id, size FROM heads"), []string{"1|2"})
		equal(t, "the statement's rows", db.Rows(t, "SELECT id FROM seen ORDER BY id"), []string{"1", "1", "3", "3"})
		equal(t, "the error topic", kafkatest.Values(r.records("%failed%")), []string{`{"id":2,"lines":[2,13]}`})
	})
}

func TestAMissingTableSetsNothingAside(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *dbtest.Database) {
		r := newTableRig(t, db, everything, toOrders, false, "1")
		db.Exec(t, "DROP TABLE orders")
		r.run().fails(exitTargetDown, `no table "orders"`)
		equal(t, "the messages set aside", len(r.records("%failed%")), 0)
	})
}

func TestAWatchShowsAndWaitsOutADatabaseThatIsAway(t *testing.T) {
	t.Parallel()
	dbtest.New(t, dbtest.Postgres) // which skips the test unless real databases are wanted
	server, err := dbtest.Start(dbtest.Postgres, "")
	must(t, err)
	t.Cleanup(server.Close)
	db, err := server.Create()
	must(t, err)
	r := newTableRig(t, db, "", toOrders, false, "1")
	p := r.start("launch", "l.yaml")
	p.await("the first row", func() bool { return r.ids() == "1" })

	server.Stop()
	p.await("word of the outage", func() bool { return strings.Contains(p.stderr.String(), "database shop") })
	r.feed("2")
	must(t, server.Start())
	p.await("the second row", func() bool { return r.offsets(r.group, "%in%") == "2" })
	p.interrupt()
	r.holds("1 2")
	equal(t, "the messages set aside", len(r.records("%failed%")), 0)
}

func TestADryRunShowsRowsAndWritesNone(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *dbtest.Database) {
		r := newTableRig(t, db, everything, toOrders, false, "1", `"one"`)
		p := r.start("run", "--dry-run", "m.yaml")
		shown := p.succeeds()
		if want := "==> table orders in database shop <==\n" + `{"operation":"insert","row":{"id":1}}` + "\n==> topic "; !strings.HasPrefix(shown, want) {
			t.Errorf("it shows %s", shown)
		}
		r.holds("")
		db.Exec(t, "CREATE TABLE kafka_adapter_offsets (id INTEGER)") // which fails if the dry run has made it
	})
}

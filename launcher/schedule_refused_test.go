package launcher_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/launcher"
)

func TestAScheduleSetsAsideTheMessagesWhoseRowsAreRefused(t *testing.T) {
	for input, rule := range map[string]string{
		"":            "rule: '{id: order.value}'",
		"-LMM -LMC 3": "split: true, rule: 'map(order, {{id: #.value}})'",
	} {
		t.Run(input, func(t *testing.T) {
			r := newRig(t, 1)
			db := dbtest.New(t, dbtest.SQLite)
			db.Exec(t, "CREATE TABLE orders (id INTEGER CHECK (id > 0))")
			w := desk{t, t.TempDir()}.watch(r.expand(fmt.Sprintf(`
databases: {shop: {url: %q}}
inputs: [{name: order, kafka: -SRV $SRV -TP $IN -GID $GROUP -ETP $FAILED %s, format: json}]
outputs: [{database: shop, table: orders, %s}]`, db.URL, input, rule)))
			r.put(0, "1", "-2", "3", "{", "-4", "5")
			time.Sleep(2 * time.Millisecond) // a message of the very millisecond is the next time's
			l := start(t, w)
			l.runNow()
			l.runNow()
			l.stop()
			equal(t, "the table", db.Rows(t, "SELECT id FROM orders"), words("1 3 5"))
			equal(t, "the error topic", r.values(r.failed), words("-2 { -4"))
		})
	}
}

func TestAScheduleSetsAsideTheMessagesThatATopicRefuses(t *testing.T) {
	for _, c := range [][2]string{{"", ""}, {"-TID $GROUP", ""}, {"-TID $GROUP", "state: $GROUP"}} {
		t.Run(c[0]+c[1], func(t *testing.T) {
			r := newRig(t, 1)
			r.out = r.Topic(t, 1, narrow)
			when := "true"
			if c[1] != "" {
				when = `next("n") > 0`
			}
			w := desk{t, t.TempDir()}.watch(r.expand(c[1] + `
inputs: [{name: order, kafka: -SRV $SRV -TP $IN -GID $GROUP -ETP $FAILED, format: text}]
outputs: [{kafka: -SRV $SRV -TP $OUT ` + c[0] + `, format: text, when: '` + when + `', rule: order.value}]`))
			large := strings.Repeat("x", 20_000)
			r.put(0, "a", large, "b", large, "c")
			time.Sleep(2 * time.Millisecond)
			l := start(t, w)
			l.runNow()
			l.stop()
			equal(t, "the output", r.values(r.out), words("a b c"))
			equal(t, "the messages set aside", len(r.values(r.failed)), 2)
		})
	}
}

func TestRetryReadsTheInputOfARefusedTimeAgain(t *testing.T) {
	t.Parallel()
	db := dbtest.New(t, dbtest.SQLite)
	db.Exec(t, "CREATE TABLE orders (id INTEGER CHECK (id > 0))")
	d := desk{t, t.TempDir()}
	d.write("in.csv", "id\n1\n-2\n")
	w := d.watch(fmt.Sprintf(`
databases: {shop: {url: %q}}
inputs: [{name: order, file: in.csv, format: csv}]
outputs: [{database: shop, table: orders, rule: order.value}]`, db.URL))
	w.Retry.Backoff = time.Hour
	l := start(t, w)
	l.awaitPartitions(1)
	must(t, l.RunNow("w"))
	due := l.awaitState(launcher.StateBlocked).Schedule.Due
	d.write("in.csv", "id\n1\n2\n")
	blocked, err := l.Blocked("w", fmt.Sprint("schedule:0-", due.UnixMilli()))
	must(t, err)
	must(t, blocked.Retry())
	l.awaitMessages(1)
	equal(t, "the table", db.Rows(t, "SELECT id FROM orders"), words("1 2"))
}

package acceptance

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"kafka-adapter/internal/test/dbtest"
)

func TestTheNextOwnerEndsALauncherThatIsFrozenInsideCopy(t *testing.T) {
	t.Parallel()
	db := dbtest.New(t, dbtest.Postgres)
	const count = 40
	values := make([]string, count)
	for i := range values {
		values[i] = strconv.Itoa(100 + i)
	}
	r := newTableRig(t, db, "", `{database: shop, table: orders, split: true, rule: 'map(1..2000, ({id: m.value}))'}`, false, values...)
	// A slow default gives the test time to stop the launcher while the server takes its rows in.
	db.Exec(t, "CREATE SEQUENCE calls",
		"CREATE FUNCTION dawdle() RETURNS integer LANGUAGE sql AS $$ SELECT 1 FROM pg_sleep(CASE nextval('calls') WHEN 1 THEN 3 ELSE 0 END) $$",
		"ALTER TABLE orders ADD slow INTEGER DEFAULT dawdle()")
	r.write("next.map.yaml", strings.Replace(r.file("m.yaml"), "group.instance.id=one", "group.instance.id=two", 1))
	r.write("next.yaml", "watches: [{name: w, map: next.map.yaml}]")

	frozen := r.start("launch", "l.yaml")
	const copying = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' AND query ILIKE 'COPY%'"
	frozen.await("a COPY", func() bool { return len(db.Rows(t, copying)) > 0 })
	must(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))
	r.broker.Evict(t, r.group)

	next := r.start("launch", "next.yaml")
	next.await("all offsets", func() bool { return r.offsets(r.group, "%in%") == strconv.Itoa(count) })
	next.interrupt()
	must(t, frozen.cmd.Process.Signal(syscall.SIGCONT))
	r.feed("1")
	frozen.await("the message after its return", func() bool { return r.offsets(r.group, "%in%") == strconv.Itoa(count+1) })
	frozen.interrupt()
	equal(t, "the rows and the messages", db.Rows(t, "SELECT count(*), count(DISTINCT id) FROM orders"), []string{fmt.Sprintf("%d|%d", 2000*(count+1), count+1)})
}

package acceptance

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// span is a rule that gives the seconds of the previous time and of this one, as in 17-18.
const span = `'string(trigger.previous.Unix()) + "-" + string(trigger.time.Unix())'`

// eachSecondOnce checks that spans follow each other, a second at a time.
func eachSecondOnce(t *testing.T, what string, spans []string) {
	t.Helper()
	_, first, _ := strings.Cut(spans[0], "-")
	second, err := strconv.Atoi(first)
	must(t, err)
	want := []string{"0-" + first}
	for ; len(want) < len(spans); second++ {
		want = append(want, fmt.Sprintf("%d-%d", second, second+1))
	}
	equal(t, what, spans, want)
}

func TestEachTimeOfAScheduleRunsOnceThoughLaunchersAreKilledAndFrozen(t *testing.T) {
	t.Parallel()
	r := newMapRig(t, `outputs: [{name: span, kafka: "%to%", format: text, rule: `+span+`}, {file: spans.txt, format: text, append: true, rule: span}]`, true)
	r.write("l.yaml", `watches: [{name: w, map: m.yaml, schedule: "@every 1s", missed: all}]`)
	launchers := []*process{r.start("launch", "l.yaml"), r.start("launch", "l.yaml"), r.start("launch", "l.yaml")}
	seen := make([]int, len(launchers))
	// owner waits for some launcher to commit a time.
	owner := func() (found int) {
		for i, p := range launchers {
			seen[i] = strings.Count(p.stderr.String(), "msg=ran ")
		}
		kafkatest.Eventually(t, "a time to run", func() bool {
			for i, p := range launchers {
				found = i
				if strings.Count(p.stderr.String(), "msg=ran ") > seen[i] {
					return true
				}
			}
			return false
		})
		return found
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, freeze := range []bool{false, true, false} {
		i := owner()
		// The fault comes within the few milliseconds that the next time takes to commit.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + time.Duration(random.IntN(8000))*time.Microsecond)))
		if !freeze {
			launchers[i].kill()
			r.broker.Evict(t, r.group+".times")
			launchers[i] = r.start("launch", "l.yaml")
			continue
		}
		must(t, launchers[i].cmd.Process.Signal(syscall.SIGSTOP))
		r.broker.Evict(t, r.group+".times")
		time.Sleep(2 * time.Second)
		must(t, launchers[i].cmd.Process.Signal(syscall.SIGCONT))
	}
	last := owner()
	for i, p := range launchers {
		if i != last {
			p.kill()
		}
	}
	launchers[last].interrupt()
	eachSecondOnce(t, "the topic", r.messages("%out%"))
	equal(t, "the file", r.rowsIn("spans.txt"), r.messages("%out%"))
}

func TestATimeThatOnlyTheTableHasIsFinishedForTheOtherOutputs(t *testing.T) {
	t.Parallel()
	db := dbtest.New(t, dbtest.SQLite)
	db.Exec(t, "CREATE TABLE totals (at INTEGER NOT NULL, orders INTEGER NOT NULL)")
	r := newMapRig(t, fmt.Sprintf(`
databases: {shop: {url: %q}}
inputs: [{name: orders, kafka: "%%from%%", format: json, fetch: integral}]
outputs:
  - {name: total, database: shop, table: totals, rule: '{at: trigger.time.Unix(), orders: len(orders)}'}
  - {name: line, kafka: "%%to%%", format: text, rule: 'string(total.at) + "|" + string(total.orders)'}
  - {file: totals.txt, format: text, roll: {every: 1h}, rule: line}
`, db.URL), true, []string{"1", "2", "3"})
	const all = "SELECT at, orders FROM totals ORDER BY at"
	r.crashAfterTheTable(func() bool { return len(db.Rows(t, all)) > 0 })
	// The table has that time without this message, so it must go to the next.
	r.broker.Produce(t, &kgo.Record{Topic: r.topics["%in%"], Value: []byte("4"), Timestamp: time.UnixMilli(inputTime)})
	time.Sleep(time.Second) // so that a later time is due too

	p := r.start("launch", "l.yaml")
	p.await("three times", func() bool { return len(db.Rows(t, all)) >= 3 })
	p.interrupt()
	rows := db.Rows(t, all)
	equal(t, "the orders of each time", db.Rows(t, "SELECT orders FROM totals ORDER BY at")[:3], []string{"3", "1", "0"})
	equal(t, "the topic", r.messages("%out%"), rows)
	equal(t, "the files", r.rowsIn("totals*.txt"), rows)
}

func TestAMessageThatMadeNoRowIsSetAsideWhenItsTimeIsFinished(t *testing.T) {
	t.Parallel()
	db := dbtest.New(t, dbtest.SQLite)
	db.Exec(t, "CREATE TABLE orders (id INTEGER NOT NULL CHECK (id > 0))")
	r := newMapRig(t, fmt.Sprintf(`
databases: {shop: {url: %q}}
inputs: [{name: order, kafka: "%%from%% -ETP %%failed%%", format: json}]
outputs: [{database: shop, table: orders, rule: order.value}, {kafka: "%%to%%", format: text, rule: order.key}]
`, db.URL), true, []string{`{"id": 1}`, "2", `{"id": -3}`}) // only the commit refuses the last
	const all = "SELECT id FROM orders"
	r.crashAfterTheTable(func() bool { return len(db.Rows(t, all)) > 0 })
	p := r.start("launch", "l.yaml")
	p.await("the time", func() bool { return strings.Contains(p.stderr.String(), "msg=ran ") })
	p.interrupt()
	equal(t, "the table", db.Rows(t, all), []string{"1"})
	equal(t, "the topic", r.messages("%out%"), []string{"k00=k00"})
	equal(t, "the error topic", len(r.records("%failed%")), 2)
}

func TestATimeThatOnlyTheTableHasCannotBeSkipped(t *testing.T) {
	t.Parallel()
	db := dbtest.New(t, dbtest.SQLite)
	db.Exec(t, "CREATE TABLE orders (id INTEGER NOT NULL)")
	r := newMapRig(t, fmt.Sprintf(`
databases: {shop: {url: %q}}
inputs: [{name: order, kafka: "%%from%%", format: json}]
outputs: [{database: shop, table: orders, rule: order.value}, {kafka: "%%to%%", format: text, rule: order.key}]
`, db.URL), true, []string{`{"id": 1}`})
	const all = "SELECT id FROM orders"
	r.crashAfterTheTable(func() bool { return len(db.Rows(t, all)) > 0 })

	r.write("broken.yaml", strings.Replace(r.file("m.yaml"), "order.key", `'FAIL("no")'`, 1))
	broken, err := launcher.LoadMap(filepath.Join(r.dir, "broken.yaml"), "", nil)
	must(t, err)
	l, err := launcher.New(launcher.Options{Log: slog.New(slog.DiscardHandler)},
		launcher.Watch{Name: "w", Map: broken, Schedule: "@every 1s", Retry: launcher.Retry{Attempts: 1}})
	must(t, err)
	ctx, stop := context.WithCancel(kafkatest.Context(t))
	var ended sync.WaitGroup
	ended.Go(func() { _ = l.Run(ctx) })
	defer ended.Wait()
	defer stop()
	var blocked *launcher.BlockedMessage
	kafkatest.Eventually(t, "the block", func() bool {
		status := l.Status().Watches[0]
		if status.State != launcher.StateBlocked {
			return false
		}
		blocked, err = l.Blocked("w", fmt.Sprint("schedule:0-", status.Schedule.Due.UnixMilli()))
		return err == nil
	})
	if skipped, err := blocked.Discard(ctx); skipped || !strings.Contains(fmt.Sprint(err), "the table has the rows of this time") {
		t.Errorf("skipped is %v, with the error %v", skipped, err)
	}
	stop()
	ended.Wait()

	p := r.start("launch", "l.yaml")
	p.await("two times", func() bool { return strings.Count(p.stderr.String(), "msg=ran ") >= 2 })
	p.interrupt()
	equal(t, "the table", db.Rows(t, all), []string{"1"})
	equal(t, "the topic", r.messages("%out%"), []string{"k00=k00"})
}

// crashAfterTheTable puts m.yaml on a schedule, and kills its launcher between the table's commit and Kafka's.
func (r *mapRig) crashAfterTheTable(hasRows func() bool) {
	t := r.t
	behind, proxy := r.broker.Proxied(t)
	r.write("m.yaml", strings.ReplaceAll(r.file("m.yaml"), r.broker.Addr(), behind.Addr()))
	r.write("l.yaml", `watches: [{name: w, map: m.yaml, schedule: "@every 1s"}]`)

	fault := proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.EndTxn), Request: faultproxy.Swallow, Times: 1,
		When: func(kmsg.Request) bool { return hasRows() },
	})
	p := r.start("launch", "l.yaml")
	p.awaitHit(fault)
	p.kill()
	r.broker.Evict(t, r.group)
	r.broker.Evict(t, r.group+".times")
}

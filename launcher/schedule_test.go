package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// never is a schedule that leaves a test's runs to RunNow.
const never = "0 0 29 2 *"

// desk is a folder with a map that a schedule runs.
type desk struct {
	t   *testing.T
	dir string
}

func (d desk) write(name, text string) {
	path := filepath.Join(d.dir, name)
	must(d.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(d.t, os.WriteFile(path, []byte(text), 0o600))
}

func (d desk) read(name string) string {
	data, err := os.ReadFile(filepath.Join(d.dir, name))
	must(d.t, err)
	return string(data)
}

// watch keeps its time in a file, unless the map is on Kafka.
func (d desk) watch(text string) launcher.Watch {
	d.write("m.yaml", text)
	m, err := launcher.LoadMap(filepath.Join(d.dir, "m.yaml"), "", nil)
	must(d.t, err)
	w := launcher.Watch{Name: "w", Map: m, Schedule: never, Retry: launcher.Retry{Attempts: 2, Backoff: time.Millisecond}}
	if !strings.Contains(text, "kafka:") {
		w.OffsetFile = filepath.Join(d.dir, "time.json")
	}
	return w
}

// runNow returns the time that has run.
func (r *running) runNow() time.Time {
	r.t.Helper()
	before := r.await("the schedule", func(s launcher.WatchStatus) bool { return len(s.Partitions) == 1 && s.State == launcher.StateRunning })
	must(r.t, r.RunNow("w"))
	return r.await("the run", func(s launcher.WatchStatus) bool { return s.Schedule.Last.After(before.Schedule.Last) }).Schedule.Last
}

func TestEachTimeTotalsTheMessagesBeforeIt(t *testing.T) {
	r := newRig(t, 2)
	w := desk{t, t.TempDir()}.watch(r.expand(`
inputs: [{name: orders, kafka: -SRV $SRV -TP $IN -GID $GROUP -ETP $FAILED, format: json, fetch: integral}]
outputs: [{kafka: -SRV $SRV -TP $OUT -TID $GROUP, format: json, rule: 'sum(orders, .value)'}]`))
	r.put(0, "1", "2", "{")
	r.put(1, "4")
	r.Produce(t, &kgo.Record{Topic: r.in, Partition: 1, Value: []byte("100"), Timestamp: time.Now().Add(time.Hour)})
	l := start(t, w)
	l.runNow()
	l.runNow()
	r.put(0, "8")
	time.Sleep(2 * time.Millisecond) // a message of the very millisecond is the next time's
	l.runNow()
	l.stop()
	equal(t, "the totals", r.values(r.out), words("7 0 8"))
	equal(t, "the error topic", r.values(r.failed), words("{"))
}

func TestEachTimeReadsItsFilesAfreshAndOverwrites(t *testing.T) {
	t.Parallel()
	d := desk{t, t.TempDir()}
	const text = `
inputs: [{name: row, file: in.csv, format: csv}, {name: names, file: names.csv, format: csv, index: id}]
outputs: [{file: out.csv, format: csv, overwrite: true, rule: '{name: names[row.value.id].name, previous: trigger.previous.UnixMilli()}'}]`
	d.write("in.csv", "id\na\n")
	d.write("names.csv", "id,name\na,old\n")
	l := start(t, d.watch(text))
	first := l.runNow()
	equal(t, "the first file", d.read("out.csv"), "name,previous\nold,0\n")
	d.write("names.csv", "id,name\na,new\n")
	second := l.runNow()
	equal(t, "the second file", d.read("out.csv"), fmt.Sprintf("name,previous\nnew,%d\n", first.UnixMilli()))
	l.stop()

	start(t, d.watch(text)).runNow()
	equal(t, "the file after a restart", d.read("out.csv"), fmt.Sprintf("name,previous\nnew,%d\n", second.UnixMilli()))
}

func TestEachTimeTakesTheFilesOfAFolder(t *testing.T) {
	t.Parallel()
	d := desk{t, t.TempDir()}
	d.write("in/a.csv", "id\n1\n")
	d.write("in/b.csv", "id\n2,3\n")
	l := start(t, d.watch(`
inputs: [{name: row, file: in/*.csv, format: csv, done: archive, failed: rejected, settle: 0s}]
outputs: [{file: out.csv, format: csv, append: true, rule: row.value}]`))
	l.runNow()
	d.write("in/c.csv", "id\n4\n")
	l.runNow()
	equal(t, "the rows", d.read("out.csv"), "id\n1\n4\n")
	equal(t, "the bad file", d.read("rejected/b.csv"), "id\n2,3\n")
}

func TestAFailedTimeBlocksUntilItIsSkipped(t *testing.T) {
	r := newRig(t, 1)
	d := desk{t, t.TempDir()}
	d.write("in.txt", "good\nbad\n")
	l := start(t, d.watch(r.expand(`
inputs: [{name: line, file: in.txt, format: text}]
outputs: [{kafka: -SRV $SRV -TP $OUT -TID $GROUP, format: text, rule: 'line.value == "bad" ? FAIL("no") : trigger.previous.Unix()'}]`)))
	l.awaitPartitions(1)
	must(t, l.RunNow("w"))
	status := l.awaitState(launcher.StateBlocked)
	equal(t, "the lag", status.Partitions[0].Lag, 1)
	contains(t, l.RunNow("w").Error(), "has not ended")

	blocked, err := l.Blocked("w", fmt.Sprint("schedule:0-", status.Schedule.Due.UnixMilli()))
	must(t, err)
	skipped, err := blocked.Discard(kafkatest.Context(t))
	must(t, err)
	equal(t, "skipped", skipped, true)
	d.write("in.txt", "good\n")
	l.runNow()
	equal(t, "the output, whose previous time is not the skipped one", r.values(r.out), words("0"))
}

func TestAFBlocksATimeInWhichItsCardHasNothing(t *testing.T) {
	t.Parallel()
	for overrides, empty := range map[string]string{"-IF1AF .": "", "-OF1AF .": "other\n"} {
		d := desk{t, t.TempDir()}
		d.write("in.txt", empty)
		w := d.watch(`
inputs: [{name: line, file: in.txt, format: text}]
outputs: [{file: out.txt, format: text, append: true, when: line.value == "wanted", rule: line.value}]`)
		var err error
		w.Map, err = launcher.LoadMap(filepath.Join(d.dir, "m.yaml"), overrides, nil)
		must(t, err)
		l := start(t, w)
		l.awaitPartitions(1)
		must(t, l.RunNow("w"))
		contains(t, l.awaitState(launcher.StateBlocked).Reason, "AF makes that a failure")
		d.write("in.txt", "wanted\n")
		l.awaitMessages(1)
		equal(t, "the output", d.read("out.txt"), "wanted\n")
	}
}

func TestAQueryGetsTheRowsBetweenTwoTimes(t *testing.T) {
	t.Parallel()
	db := dbtest.New(t, dbtest.SQLite)
	db.Exec(t, "CREATE TABLE sales (id INTEGER, at TIMESTAMP)",
		"INSERT INTO sales VALUES (1, '2026-04-30 17:59:59'), (2, '2026-04-30 18:00:00'), (3, '2026-05-02 17:59:59'), (4, '2026-05-02 18:00:00')")
	d := desk{t, t.TempDir()}
	golden, err := os.ReadFile("testdata/schedule-1.json")
	must(t, err)
	d.write("time.json", string(golden))
	w := d.watch(fmt.Sprintf(`
databases: {shop: {url: %q}}
inputs: [{name: sale, database: shop, query: "select id from sales where at >= :previous and at < :time order by id"}]
outputs: [{file: out.txt, format: text, append: true, rule: sale.value.id}]`, db.URL))
	w.Zone = "Europe/Berlin"
	w.Missed = launcher.MissedSkip
	start(t, w).awaitMessages(1)
	equal(t, "the rows", d.read("out.txt"), "2\n3\n")
}

func TestAStoredTimeGoesOnWithTheOneThatWasDue(t *testing.T) {
	t.Parallel()
	d := desk{t, t.TempDir()}
	golden, err := os.ReadFile("testdata/schedule-1.json")
	must(t, err)
	d.write("time.json", string(golden))
	w := d.watch(`outputs: [{file: out.txt, format: text, append: true, rule: 'trigger.previous.Format("Jan 2 15:04") + " to " + trigger.time.Format("Jan 2 15:04")'}]`)
	w.Zone, w.Missed = "Europe/Berlin", launcher.MissedSkip
	start(t, w).awaitMessages(1)
	equal(t, "the output", d.read("out.txt"), "Apr 30 20:00 to May 2 20:00\n")
}

func TestWhatAScheduleCannotDoIsRefused(t *testing.T) {
	t.Parallel()
	const appended = `outputs: [{file: out.txt, format: text, append: true, rule: trigger.time}]`
	for want, c := range map[string]struct {
		text   string
		change func(*launcher.Watch)
	}{
		"again and again":       {`outputs: [{file: out.txt, format: text, rule: "1"}]`, func(*launcher.Watch) {}},
		"nowhere to keep":       {appended, func(w *launcher.Watch) { w.OffsetFile = "" }},
		"never comes":           {appended, func(w *launcher.Watch) { w.Schedule = "0 0 31 4 *" }},
		"only a schedule gives": {"inputs: [{kafka: -SRV localhost -TP a -GID g}]\n" + appended, func(w *launcher.Watch) { w.Schedule = "" }},
		"commits there":         {"inputs: [{kafka: -SRV localhost -TP a -GID g}]\n" + appended, func(w *launcher.Watch) { w.OffsetFile = "x" }},
	} {
		w := desk{t, t.TempDir()}.watch(c.text)
		c.change(&w)
		_, err := launcher.New(launcher.Options{}, w)
		contains(t, fmt.Sprint(err), want)
	}
}

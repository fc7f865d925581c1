//go:build unix

package examples_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
)

func TestOrderToCashLosesAndDoublesNothingInACrash(t *testing.T) {
	if kafkatest.IsReal() {
		t.Skip("the example is written for the embedded broker")
	}
	t.Parallel()
	f := newFlow(t)
	delivered := []check.Delivery{
		{Partner: "HARBOUR", Number: 512, Orders: []check.Order{{ID: "PO-0042", Cents: 55907}, {ID: "PO-0043", Cents: 8700}}},
		{Partner: "HARBOUR", Number: 513, Orders: []check.Order{{ID: "PO-0043", Cents: 8700}, {ID: "PO-0044", Cents: 24955}}},
		{Partner: "SIERRA", Number: 77, Orders: []check.Order{{ID: "PO-0042", Cents: 9995}}},
	}

	launcher := f.launch()
	kafkatest.Output(t, f.shell("cp deliveries"))
	delivered = f.deliverOrders(delivered, 1000)
	// The kill comes as billing opens its first hidden file, while there is work in flight.
	kafkatest.Eventually(t, "the first 810", func() bool { return len(f.glob("outbox/.*810*.part")) > 0 })
	must(t, launcher.Process.Kill())
	_ = launcher.Wait() // it was killed
	// Eviction spares the test the wait for the session timeouts.
	for _, group := range []string{"sales-intake.state", "sales-billing", "sales-book", "sales-totals", "sales-totals.times"} {
		f.broker.Evict(t, group)
	}

	want := check.DueFor(f.deliverOrders(delivered, 1050)) // half of these are resent
	launcher = f.launch()
	kafkatest.Retry(t, "the far ends", func() error { return f.compare(want) })
	must(t, launcher.Process.Signal(syscall.SIGTERM))
	must(t, launcher.Wait())
	must(t, f.compare(want))

	printed := string(kafkatest.Output(t, f.shell("cat outbox")))
	for _, text := range []string{"AK1*PO*513~", "TDS*55907~", "SIERRA,PO-0042,9995,INV-", "time,invoices,amount\n", `"outcome":"duplicate"`} {
		if !strings.Contains(printed, text) {
			t.Errorf("the README's last commands did not print %q", text)
		}
	}
}

// flow is a copy of the example, with an embedded broker of its own.
type flow struct {
	t      *testing.T
	dir    string
	broker *kafkatest.Broker
}

func newFlow(t *testing.T) flow {
	broker, err := devbroker.Start(devbroker.Config{RegistryPort: new(0)})
	must(t, err)
	t.Cleanup(broker.Close)
	dir := t.TempDir()
	adapt := strings.NewReplacer("localhost:9092", broker.Addr(), "http://localhost:8081", broker.RegistryURL())
	copyExample(t, os.DirFS("."), "order-to-cash", dir, adapt.Replace)
	return flow{t, filepath.Join(dir, "order-to-cash"), kafkatest.At(broker.Addr())}
}

// shell returns the README's block of commands that starts with these words.
func (f flow) shell(start string) *exec.Cmd {
	blocks := regexp.MustCompile("(?s)```sh\n("+start+".*?)```").FindAllStringSubmatch(f.text("README.md"), -1)
	if len(blocks) != 1 {
		f.t.Fatalf("%d blocks of README.md start with %q", len(blocks), start)
	}
	// With exec, a signal reaches the launcher and not its shell.
	script := strings.Replace(blocks[0][1], "kafka-adapter launch", "exec kafka-adapter launch", 1)
	cmd := kafkatest.Command(f.t, "sh", "-ec", script)
	cmd.Dir = f.dir
	cmd.Env = append(os.Environ(), kafkatest.SearchPath(f.t))
	return cmd
}

func (f flow) launch() *exec.Cmd {
	cmd := f.shell("mkdir")
	cmd.Stderr = f.t.Output()
	must(f.t, cmd.Start())
	f.t.Cleanup(func() {
		_ = cmd.Process.Kill() // unless the test failed, it has ended
		_ = cmd.Wait()
	})
	kafkatest.Eventually(f.t, "the inbox", func() bool { return len(f.glob("inbox")) > 0 })
	return cmd
}

// deliverOrders delivers a hundred interchanges of one order each, and appends them to delivered.
func (f flow) deliverOrders(delivered []check.Delivery, first int) []check.Delivery {
	sample, err := os.ReadFile(filepath.Join(f.dir, "deliveries", "sierra.edi"))
	must(f.t, err)
	for number := first; number < first+100; number++ {
		order := check.Order{ID: fmt.Sprint("PO-", number), Cents: 9995}
		d := check.Delivery{Partner: "SIERRA", Number: int64(100 + len(delivered)), Orders: []check.Order{order}}
		group := fmt.Sprint(d.Number)
		text := strings.NewReplacer("PO-0042", order.ID, "000000077", "000000"+group, "*77", "*"+group).Replace(string(sample))
		must(f.t, os.WriteFile(filepath.Join(f.dir, "inbox", group+".edi"), []byte(text), 0o600))
		delivered = append(delivered, d)
	}
	return delivered
}

func (f flow) glob(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(f.dir, pattern))
	must(f.t, err)
	return paths
}

// read returns the texts of the files that fit a pattern, by path.
func (f flow) read(pattern string) map[string]string {
	texts := map[string]string{}
	for _, path := range f.glob(pattern) {
		text, err := os.ReadFile(path)
		must(f.t, err)
		texts[path] = string(text)
	}
	return texts
}

func (f flow) text(name string) string { return f.read(name)[filepath.Join(f.dir, name)] }

func (f flow) compare(want check.Due) error {
	got := check.FarEnds{Replies: f.read("outbox/997-*.edi"), Bills: f.read("outbox/*/810-*.edi"), Totals: f.text("totals.csv")}
	if got.Totals == "" || len(f.glob("sales.db")) == 0 {
		return errors.New("there is no total or no sales.db yet") // opening it would create it
	}
	db := dbtest.Database{Kind: dbtest.SQLite, Name: filepath.Join(f.dir, "sales.db")}
	got.Rows = db.Rows(f.t, check.RowsQuery)
	for _, message := range f.broker.ReadAll(f.t, "sales-audit") {
		var account check.Account
		must(f.t, json.Unmarshal(message.Value, &account))
		got.Audit = append(got.Audit, account)
	}
	findings := check.Findings{}
	findings.OrderToCash(want, got)
	if len(findings) > 0 {
		return fmt.Errorf("the far ends are wrong:\n%v", findings)
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

//go:build unix

package examples_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	_ "modernc.org/sqlite"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/test/kafkatest"
)

// farEnds is what the partners and the accountants see of the flow. The lists are in no order.
type farEnds struct {
	Replies       []string // "PARTNER GROUP" for each 997
	Bills         []string // "PARTNER/ORDER CENTS" for each 810
	Rows          []string // the same, for each row of the table
	Numbers       []string // the invoice numbers in the 810s
	Mismatched    []string // the orders whose row and 810 differ in that number
	TotalInvoices int
	TotalCents    int
	Audit         []string // "MAP PARTNER/ORDER OUTCOME"
}

func (e *farEnds) expectOrder(reference string, cents int) {
	e.Bills = append(e.Bills, fmt.Sprint(reference, " ", cents))
	e.Rows = e.Bills
	e.TotalInvoices++
	e.TotalCents += cents
	e.Numbers = append(e.Numbers, fmt.Sprintf("INV-%06d", e.TotalInvoices))
	// The map book reads both the order and its invoice.
	for _, name := range []string{"intake", "billing", "book", "book", "totals"} {
		e.Audit = append(e.Audit, name+" "+reference+" mapped")
	}
}

func (e *farEnds) expectResent(reference string) {
	e.Audit = append(e.Audit, "intake "+reference+" duplicate")
}

func TestOrderToCashLosesAndDoublesNothingInACrash(t *testing.T) {
	if kafkatest.IsReal() {
		t.Skip("the example is written for the embedded broker")
	}
	t.Parallel()
	f := newFlow(t)
	want := farEnds{Replies: []string{"HARBOUR 512", "HARBOUR 513", "SIERRA 77"}}
	want.expectOrder("HARBOUR/PO-0042", 55907)
	want.expectOrder("HARBOUR/PO-0043", 8700)
	want.expectResent("HARBOUR/PO-0043")
	want.expectOrder("HARBOUR/PO-0044", 24955)
	want.expectOrder("SIERRA/PO-0042", 9995)

	launcher := f.launch()
	kafkatest.Output(t, f.shell("cp deliveries"))
	f.deliverOrders(&want, 1000)
	// The kill comes as billing opens its first hidden file, while there is work in flight.
	kafkatest.Eventually(t, "the first 810", func() bool { return len(f.glob("outbox/.*810*.part")) > 0 })
	must(t, launcher.Process.Kill())
	_ = launcher.Wait() // it was killed
	// Eviction spares the test the wait for the session timeouts.
	for _, group := range []string{"sales-intake.state", "sales-billing", "sales-book", "sales-totals", "sales-totals.times"} {
		f.broker.Evict(t, group)
	}

	f.deliverOrders(&want, 1050) // half of these are resent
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
	blocks := f.find("README.md", "(?s)```sh\n("+start+".*?)```")
	if len(blocks) != 1 {
		f.t.Fatalf("%d blocks of README.md start with %q", len(blocks), start)
	}
	// With exec, a signal reaches the launcher and not its shell.
	script := strings.Replace(blocks[0][1], "kafka-adapter launch", "exec kafka-adapter launch", 1)
	cmd := kafkatest.Command(f.t, "sh", "-ec", script)
	cmd.Dir = f.dir
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(kafkatest.Binary(f.t))+":"+os.Getenv("PATH"))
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

// deliverOrders delivers a hundred interchanges of one order each, and adds what must come of them to want.
func (f flow) deliverOrders(want *farEnds, first int) {
	sample, err := os.ReadFile(filepath.Join(f.dir, "deliveries", "sierra.edi"))
	must(f.t, err)
	for number := first; number < first+100; number++ {
		order := fmt.Sprint("PO-", number)
		group := strconv.Itoa(100 + len(want.Replies))
		text := strings.NewReplacer("PO-0042", order, "000000077", "000000"+group, "*77", "*"+group).Replace(string(sample))
		must(f.t, os.WriteFile(filepath.Join(f.dir, "inbox", group+".edi"), []byte(text), 0o600))
		want.Replies = append(want.Replies, "SIERRA "+group)
		if reference := "SIERRA/" + order; slices.Contains(want.Bills, reference+" 9995") {
			want.expectResent(reference)
		} else {
			want.expectOrder(reference, 9995)
		}
	}
}

func (f flow) glob(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(f.dir, pattern))
	must(f.t, err)
	return paths
}

// find returns the matches of an expression in all the files that fit a pattern.
func (f flow) find(pattern, expression string) (matches [][]string) {
	compiled := regexp.MustCompile(expression)
	for _, path := range f.glob(pattern) {
		text, err := os.ReadFile(path)
		must(f.t, err)
		matches = append(matches, compiled.FindAllStringSubmatch(string(text), -1)...)
	}
	return matches
}

func (f flow) compare(want farEnds) error {
	var got farEnds
	for _, line := range f.find("totals.csv", `,(\d+),(\d+)\.(\d\d)\n`) {
		got.TotalInvoices += f.number(line[1])
		got.TotalCents += f.number(line[2] + line[3])
	}
	if got.TotalInvoices < want.TotalInvoices {
		return fmt.Errorf("the totals cover %d of %d invoices", got.TotalInvoices, want.TotalInvoices)
	}
	for _, reply := range f.find("outbox/997-*.edi", `(?s)GS\*FA\*SELLER\*(\w+).*?AK1\*PO\*(\d+)~.*?AK9\*A\*`) {
		got.Replies = append(got.Replies, reply[1]+" "+reply[2])
	}
	numbers := map[string]string{}
	for _, partner := range []string{"HARBOUR", "SIERRA"} {
		for _, bill := range f.find("outbox/"+partner+"/810-*.edi", `(?s)BIG\*\d+\*(.*?)\*\*(.*?)~.*?TDS\*(\d+)~`) {
			reference := partner + "/" + bill[2]
			numbers[reference] = bill[1]
			got.Numbers = append(got.Numbers, bill[1])
			got.Bills = append(got.Bills, reference+" "+bill[3])
		}
	}
	if err := f.readTable(&got, numbers); err != nil {
		return err
	}
	for _, message := range f.broker.ReadAll(f.t, "sales-audit") {
		var record struct{ Map, ID, Outcome string }
		must(f.t, json.Unmarshal(message.Value, &record))
		got.Audit = append(got.Audit, record.Map+" "+record.ID+" "+record.Outcome)
	}
	want.Audit = slices.Concat(want.Audit, slices.Repeat([]string{"intake  acknowledged"}, len(want.Replies)))
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" {
		return fmt.Errorf("the far ends differ (-want +got):\n%s", diff)
	}
	return nil
}

func (f flow) readTable(got *farEnds, numbers map[string]string) error {
	if len(f.glob("sales.db")) == 0 {
		return errors.New("there is no sales.db") // opening it would create it
	}
	db, err := sql.Open("sqlite", filepath.Join(f.dir, "sales.db"))
	must(f.t, err)
	defer db.Close()
	rows, err := db.QueryContext(f.t.Context(), "select partner || '/' || id, cents, invoice from orders")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var reference, cents, number string
		if err := rows.Scan(&reference, &cents, &number); err != nil {
			return err
		}
		got.Rows = append(got.Rows, reference+" "+cents)
		if number != numbers[reference] {
			got.Mismatched = append(got.Mismatched, reference)
		}
	}
	return rows.Err()
}

func (f flow) number(digits string) int {
	n, err := strconv.Atoi(digits)
	must(f.t, err)
	return n
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

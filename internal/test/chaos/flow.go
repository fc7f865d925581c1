package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/faults"
	"kafka-adapter/internal/test/chaos/message"
)

const (
	flowFolder     = "flow"
	flowAuditTopic = "sales-audit"
	// One file in resentEvery is a copy of an earlier one.
	resentEvery = 6
)

var flowPartners = []string{"HARBOUR", "SIERRA"}

// flowResources is all that differs from the example. Readers and writers share the properties, and each warns of
// those that are for the other. A reload changes linger.ms.
const flowResources = `brokers: %s -AP session.timeout.ms=%d heartbeat.interval.ms=500 transaction.timeout.ms=%d linger.ms=4
registry: %s
database: %q
setup: ""
`

// installFlow copies examples/order-to-cash unchanged, creates its table, and starts a schema registry.
func (r *run) installFlow() error {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("cannot find the examples: %w", err)
	}
	example := filepath.Join(strings.TrimSpace(string(root)), "examples", "order-to-cash")
	if err := copyFlow(os.DirFS(example), filepath.Join(r.dir, flowFolder)); err != nil {
		return err
	}
	schema, err := os.ReadFile(filepath.Join(example, "schema.sql"))
	if err != nil {
		return err
	}
	// The workload table has a table of the same name, so this one needs a database of its own.
	if _, err := r.openDatabase(); err != nil {
		return err
	}
	if r.sales, err = r.server.Create(); err != nil {
		return err
	}
	if _, err := r.sales.Query(string(schema)); err != nil {
		return err
	}
	r.registry, err = devbroker.Start(devbroker.Config{RegistryPort: new(0)})
	return err
}

// copyFlow takes only the maps and schemas, and not what someone who tried the example has left in its folder.
func copyFlow(example fs.FS, dir string) error {
	maps, _ := fs.Glob(example, "*.yaml") // the patterns are valid
	schemas, _ := fs.Glob(example, "*.avsc")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for _, name := range append(maps, schemas...) {
		text, err := fs.ReadFile(example, name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) flowCommand(s seat) (*exec.Cmd, error) {
	name := s.name + launcherSuffix
	brokers := strings.TrimPrefix(s.connection, "-SRV ") // a resource may hold further commands
	text := fmt.Appendf(nil, flowResources, brokers, faults.SessionTimeout.Milliseconds(), faults.TransactionTimeout.Milliseconds(),
		r.registry.RegistryURL(), r.sales.URL)
	if err := os.WriteFile(filepath.Join(r.dir, name), text, 0o600); err != nil {
		return nil, err
	}
	return exec.Command(r.binary, "launch", "--resources", name, filepath.Join(flowFolder, "launcher.yaml")), nil
}

// flowDelivery returns what is in a partner's file. Both partners use the same order numbers.
func flowDelivery(number int64) check.Delivery {
	if number%resentEvery == resentEvery-1 {
		number -= resentEvery / 2
	}
	partners := int64(len(flowPartners))
	d := check.Delivery{Partner: flowPartners[number%partners], Number: number + 1}
	for _, id := range fileIDs(number / partners) {
		serial := int64(id - message.First(0))
		d.Orders = append(d.Orders, check.Order{ID: fmt.Sprint("PO-", serial), Cents: 100 + serial%9973 + number%partners, Faulty: id.Bad()})
	}
	return d
}

func flowText(number int64) []byte {
	d := flowDelivery(number)
	var sets []orderSet
	for _, order := range d.Orders {
		line := fmt.Sprintf("PO1*1*1*EA*%d.%02d**VP*PAL-80", order.Cents/100, order.Cents%100)
		sets = append(sets, orderSet{segments: []string{"BEG*00*SA*" + order.ID + "**20260131", line, "CTT*1"}, faulty: order.Faulty})
	}
	return envelop(d.Partner, d.Number, sets)
}

func flowDue(w *workload) check.Due {
	var deliveries []check.Delivery
	for number := range w.partner.files.Load() {
		deliveries = append(deliveries, flowDelivery(number))
	}
	return check.DueFor(deliveries)
}

// awaitFlow waits until the later maps have caught up, which their audit records show, and the last files are closed.
func awaitFlow(ctx context.Context, r *run, w *workload) error {
	due := len(flowDue(w).Audit)
	// Reading a long topic may take more than the time of one attempt, so it goes by the outer context.
	return r.await(ctx, func(context.Context) error {
		audit, err := r.read(ctx, flowAuditTopic, kgo.ReadCommitted())
		if err != nil {
			return err
		}
		if len(audit) < due {
			return fmt.Errorf("the audit topic has %d of %d records", len(audit), due)
		}
		if hidden := r.hidden(w); len(hidden) > 0 {
			return fmt.Errorf("%s is still hidden", hidden[0])
		}
		return nil
	})
}

func (r *run) verifyFlow(w *workload, topics map[string][]check.Record) error {
	got := check.FarEnds{Replies: map[string]string{}, Bills: map[string]string{}}
	for path, text := range r.collected(w) {
		if strings.HasPrefix(filepath.Base(path), "997-") {
			got.Replies[path] = text
		} else {
			got.Bills[path] = text
		}
	}
	totals, err := os.ReadFile(filepath.Join(r.dir, flowFolder, "totals.csv"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	got.Totals = string(totals)
	if got.Rows, err = r.sales.Query(check.RowsQuery); err != nil {
		return err
	}
	for _, record := range topics[flowAuditTopic] {
		if record.Account == nil {
			w.findings.Add(check.Garbled, 1, "%v is no audit record", record)
			continue
		}
		got.Audit = append(got.Audit, *record.Account)
	}
	due := flowDue(w)
	w.findings.OrderToCash(due, got)
	w.tally.messages = w.partner.files.Load() * fileMessages
	w.tally.remark = fmt.Sprintf("%d resent; %d replies, %d rows, %d files of invoices, %d totals and %d audit records",
		due.Resent, len(got.Replies), len(got.Rows), len(got.Bills), strings.Count(got.Totals, "\n")-1, len(got.Audit))
	return nil
}

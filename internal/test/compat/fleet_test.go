package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/member"
	"kafka-adapter/internal/test/chaos/message"
	"kafka-adapter/internal/test/kafkatest"
)

// checkExactlyOnce lets the launchers finish, stops them, and judges what they wrote.
func (f *fleet) checkExactlyOnce() {
	t, broker := f.t, f.broker
	ends := broker.Ends(t, f.orders)
	kafkatest.Eventually(t, "the group to commit every order", func() bool {
		f.checkAlive()
		committed := broker.Committed(t, f.group, f.orders)
		for partition, end := range ends {
			if committed[partition] < end {
				return false
			}
		}
		return true
	})
	for _, launcher := range f.launchers {
		f.stop(launcher)
	}

	orders := f.read(f.orders)
	findings := check.Findings{}
	findings.ExactlyOnce(check.NewSharedTopic(orders, orders),
		check.Outlet{Name: "the output", Records: f.read(f.invoices), Takes: func(id message.ID) bool { return !id.Bad() }},
		check.Outlet{Name: "the error topic", Records: f.read(f.failed), Takes: message.ID.Bad})
	if len(findings) > 0 {
		t.Errorf("of %d orders:\n%v", len(orders), findings)
	}
	t.Logf("%d orders", len(orders))
}

// staticSeat keeps its group.instance.id, and so its transactional id, through restarts.
const staticSeat = 1

// fleet is three launchers in one group that turn orders into invoices.
type fleet struct {
	t                               *testing.T
	broker                          *kafkatest.Broker
	group, orders, invoices, failed string
	launchers                       [3]*member.Member
	authors                         [3]string // what each one's present process signs its invoices with
	properties                      string    // more of them, for the launchers that start from now on
	starts                          int
	newInvoices                     *kgo.Client
}

func newFleet(t *testing.T, broker *kafkatest.Broker) *fleet {
	f := &fleet{t: t, broker: broker, group: broker.Name(t), orders: broker.Topic(t, 6), invoices: broker.Topic(t, 3), failed: broker.Topic(t, 1)}
	f.newInvoices = broker.Client(t, kgo.ConsumeTopics(f.invoices), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	for seat := range f.launchers {
		launcher := &member.Member{Name: fmt.Sprint("launcher-", seat), Dir: t.TempDir()}
		f.launchers[seat] = launcher
		t.Cleanup(func() {
			launcher.Kill()
			if t.Failed() {
				t.Logf("%s:\n%s", launcher.Name, launcher.Log())
			}
		})
	}
	return f
}

const fleetMap = `inputs:
  - name: order
    kafka: -SRV %[1]s -TP %[2]s -GID %[3]s -ETP %[4]s -AOR earliest -AP session.timeout.ms=6000 heartbeat.interval.ms=300 %[5]s
    format: json
outputs:
  - name: invoice
    kafka: -SRV %[1]s -TP %[6]s -TID %[3]s -AP transaction.timeout.ms=6000
    format: json
    rule: |
      order.value.bad ? FAIL("bad on purpose") : {id: order.value.id, author: %[7]q}
`

func (f *fleet) start(seat int) {
	f.starts++
	f.authors[seat] = fmt.Sprint("process ", f.starts)
	properties := f.properties
	if seat == staticSeat {
		properties += " group.instance.id=static"
	}
	launcher := f.launchers[seat]
	for name, text := range map[string]string{
		"map.yaml":      fmt.Sprintf(fleetMap, f.broker.Addr(), f.orders, f.group, f.failed, properties, f.invoices, f.authors[seat]),
		"launcher.yaml": "watches: [{name: billing, map: map.yaml, workers: 4, order: key, retry: {attempts: 1}}]",
	} {
		must(f.t, os.WriteFile(filepath.Join(launcher.Dir, name), []byte(text), 0o600))
	}
	binary := kafkatest.Binary(f.t)
	launcher.Command = func(int) (*exec.Cmd, error) { return exec.Command(binary, "launch", "launcher.yaml"), nil }
	launcher.Start()
}

func (f *fleet) stop(launcher *member.Member) {
	f.t.Helper()
	if code, err := launcher.Stop(kafkatest.Context(f.t)); code != 0 || err != nil {
		f.t.Fatalf("%s answered SIGTERM with exit code %d: %v", launcher.Name, code, err)
	}
}

func (f *fleet) checkAlive() {
	for _, launcher := range f.launchers {
		if exits := launcher.Exits(); len(exits) > 0 {
			f.t.Fatal(exits[0].Reason)
		}
	}
}

// feed writes orders without a break until the function that it returns is called.
func (f *fleet) feed() (stop func()) {
	client := f.broker.Client(f.t, kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)))
	ctx, cancel := context.WithCancel(context.Background())
	var feeding sync.WaitGroup
	feeding.Go(func() {
		for id := message.First(0); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			records := make([]*kgo.Record, 40)
			for i := range records {
				records[i] = &kgo.Record{Topic: f.orders, Key: id.Key(), Value: id.Value()}
				id++
			}
			// The last ones are waited for too, so that none arrives after the topic has been read.
			sending, sent := context.WithTimeout(context.Background(), kafkatest.Patience)
			err := client.ProduceSync(sending, records...).FirstErr()
			sent()
			if err != nil {
				f.t.Errorf("writing orders: %v", err)
				return
			}
		}
	})
	stop = func() {
		cancel()
		feeding.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}

// awaitWorkOfAll returns when the group has settled, and each launcher has committed an order that came after that.
func (f *fleet) awaitWorkOfAll() {
	f.t.Helper()
	kafkatest.Eventually(f.t, "a stable group", func() bool {
		f.checkAlive()
		return f.broker.Members(f.t, f.group) == len(f.launchers)
	})
	fresh := message.First(0)
	for _, end := range f.broker.Ends(f.t, f.orders) {
		fresh += message.ID(end)
	}
	idle := slices.Clone(f.authors[:])
	kafkatest.Retry(f.t, "work from every launcher", func() error {
		f.checkAlive()
		ctx, cancel := context.WithTimeout(f.t.Context(), time.Second)
		defer cancel()
		for _, record := range f.newInvoices.PollFetches(ctx).Records() {
			if id, author := f.parse(record); id >= fresh {
				idle = slices.DeleteFunc(idle, func(name string) bool { return name == author })
			}
		}
		if len(idle) > 0 {
			return fmt.Errorf("nothing new came from %q", idle)
		}
		return nil
	})
}

func (f *fleet) parse(record *kgo.Record) (id message.ID, author string) {
	var value struct {
		ID     message.ID
		Author string
	}
	must(f.t, json.Unmarshal(record.Value, &value))
	return value.ID, value.Author
}

func (f *fleet) read(topic string) (records []check.Record) {
	for _, record := range f.broker.ReadAll(f.t, topic) {
		id, _ := f.parse(record)
		records = append(records, check.Record{ID: id, Partition: record.Partition, Offset: record.Offset})
	}
	return records
}

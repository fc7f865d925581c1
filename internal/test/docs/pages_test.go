//go:build unix

package docs

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafka-adapter/internal/test/kafkatest"
)

// page is what a page takes for granted, and what its commands must bring about.
// Commands that run until Ctrl-C are still running during then.
type page struct{ given, then func(*reader) }

const (
	order   = `{"id":1001,"customer":"C001","region":"emea","items":[{"price":19.99,"qty":3}]}`
	invoice = `{"id":1001,"customer":"Harbour Freight Lines","total":59.97}`
)

var examples = filepath.Join(root, "examples")

var pages = map[string]page{
	"README.md": {
		given: func(r *reader) { r.write("total.map.yaml", r.firstYAML("README.md")) },
		then:  func(r *reader) { r.ordersCommitted("billing", 1) },
	},
	"examples/README.md": { // examples_test.go has each example's exact results
		given: func(r *reader) {
			unused := httptest.NewServer(http.NotFoundHandler()) // the examples' services are only tested, never called
			r.t.Cleanup(unused.Close)
			r.servers["localhost:8080"] = unused.Listener.Addr().String()
			r.copyIn(examples, ".")
		},
		then: func(r *reader) { r.shows("Sierra Cold Storage", "S-0003", "March, first half", "PO-0042,CRT-40,2") },
	},
	"docs/tutorial.md": {
		then: func(r *reader) {
			if got := kafkatest.Values(r.broker.ReadAll(r.t, "invoices")); len(got) != 5 {
				r.t.Errorf("five orders gave these invoices: %q", got)
			}
			r.holds("orders-failed", `"id":1004`)
			r.holds("invoices-avro", "\x1eHarbour Freight") // Avro's length of the name, and the name
		},
	},
	"docs/cookbook.md": cookbook(),
	"docs/get-and-put.md": {
		then: func(r *reader) {
			r.shows("one\ntwo\nthree\n", "invoices")
			r.holds("orders", `<order id="1001"/>`, "five")
			r.ordersCommitted("billing", 0)
		},
	},
	"docs/looking.md": {
		then: func(r *reader) {
			r.shows("KAFKA_ADAPTER_DEFAULTS", `{"id":2,"total":250}`, `"total": 250`, `{"customer":"acme","id":1}`, "audit", "86400000")
		},
	},
	"docs/commands.md": {
		given: func(r *reader) {
			r.write("order.json", order)
			r.write("client.properties", "bootstrap.servers=localhost:9092\nclient.id=from-the-file\n")
		},
		then: func(r *reader) {
			r.shows(order, "from-the-file")
			r.ordersCommitted("billing", 1)
		},
	},
	"docs/schemas.md": {
		then: func(r *reader) {
			r.shows(`"value":{"id":1001,"total":59.90}`, "is compatible with avro-orders-value", "is version 1 of archive-value")
		},
	},
	"docs/output-files.md": {
		then: func(r *reader) { r.shows("id,total\n1001,60.27\n") },
	},
	"docs/frames.md": {
		then: func(r *reader) { r.shows(`"key":"k1","value":"hello"`) },
	},
	"docs/maps.md": {
		given: func(r *reader) {
			r.write("invoice.map.yaml", r.firstYAML("docs/maps.md"))
			r.copyIn(filepath.Join(examples, "invoice", "customers.csv"), "customers.csv")
			r.copyIn(filepath.Join(examples, "invoice", "orders.jsonl"), "orders.jsonl")
			r.send("orders", order)
			r.send("late-orders", strings.Replace(order, "1001", "1004", 1), "not JSON")
		},
		then: func(r *reader) {
			r.shows("Sierra Cold Storage")
			r.holds("invoices", invoice)
			r.holds("orders-failed", "not JSON")
			r.wrote("invoices.jsonl", `"id":1004`)
			r.wrote("run.json", `"code": 0`)
		},
	},
	"docs/testing-maps.md": {
		then: func(r *reader) { r.shows("23.99\n", "5.00\n") },
	},
	"docs/launcher.md": {
		given: func(r *reader) {
			r.send("orders", "an order that failed")
			r.run(`kafka-adapter watch --until-idle 100ms -SRV localhost -TP orders -GID earlier -AOR earliest -ETP orders-failed -- false`)
		},
		then: func(r *reader) { // the replayed order reaches all three watches
			r.holds("orders-copy", "an order that failed")
			r.holds("loud-orders", "AN ORDER THAT FAILED")
			r.ordersCommitted("tail", 3)
			r.shows("\nan order that failed\n")
		},
	},
	"docs/audit.md": {
		given: func(r *reader) { r.write("billing.map.yaml", r.firstYAML("docs/audit.md")) },
		then:  func(r *reader) { r.shows(`"id":"4711","from":"orders:`, `"outcome":"nothing written","outputs":[]`) },
	},
	"docs/state.md": {
		given: func(r *reader) { r.write("billing.map.yaml", r.firstYAML("docs/state.md")) },
		then: func(r *reader) {
			r.shows(`{"number":1,"order":"A-1","spent":10.50}`+"\n"+`{"number":2,"order":"A-2","spent":15.50}`, `"key":"counter:invoice"`)
			r.holds("invoices", `{"number":1000,"order":"A-3","spent":16.50}`)
		},
	},
	"docs/databases.md": {
		given: func(r *reader) { r.write("store.map.yaml", r.firstYAML("docs/databases.md")) },
		then: func(r *reader) {
			r.shows("output 1 is in order", `{"id": 2, "cents": 100}`)
			if failed := r.broker.ReadAll(r.t, "payments-failed"); len(failed) != 1 {
				r.t.Errorf("%d payments were refused", len(failed))
			}
		},
	},
	"docs/groups.md": {
		then: func(r *reader) { r.shows("S-1\n") },
	},
	"docs/catch-up.md": {
		then: func(r *reader) { r.holds("metrics-a", "cpu=0.42") },
	},
	"docs/from-itx.md": {
		given: func(r *reader) {
			r.send("orders", slices.Repeat([]string{order}, 100)...)
			r.rewind("billing", "orders")
			encode := r.shell(`echo '{"value":"an invoice"}' | kafka-adapter frames encode --version 2`)
			encode.Stdout = nil
			r.stdin = kafkatest.Output(r.t, encode)
		},
		then: func(r *reader) {
			r.ordersCommitted("billing", 100)
			r.holds("invoices", "an invoice")
		},
	},
	"docs/operations.md": {
		given: func(r *reader) {
			r.send("billing", order)
			r.start("kafka-adapter watch --listen localhost:5015 -SRV localhost -TP billing -GID billing")
		},
		then: func(r *reader) { r.shows("WATCH", `msg="asked to pause" watch=billing`, `msg="asked to resume"`) },
	},
	"docs/security.md": {
		given: func(r *reader) { r.write("client.properties", "security.protocol=SSL\n") },
	},
}

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// firstYAML returns the file that a page shows first.
func (r *reader) firstYAML(name string) string {
	text, err := os.ReadFile(filepath.Join(root, name))
	must(r.t, err)
	match := yamlBlock.FindSubmatch(text)
	if match == nil {
		r.t.Fatalf("%s has no yaml block", name)
	}
	return string(match[1])
}

func (r *reader) send(topic string, values ...string) {
	r.broker.CreateTopic(r.t, topic, 1)
	r.broker.Produce(r.t, kafkatest.Records(topic, values...)...)
}

func (r *reader) rewind(group, topic string) {
	var start kadm.Offsets
	start.AddOffset(topic, 0, 0, -1)
	must(r.t, r.broker.Admin(r.t).CommitAllOffsets(kafkatest.Context(r.t), group, start))
}

func (r *reader) shows(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.printed(), text) {
			r.t.Errorf("the page has not printed %q, only:\n%s", text, r.printed())
		}
	}
}

func (r *reader) wrote(name, text string) {
	r.t.Helper()
	if data, err := os.ReadFile(filepath.Join(r.dir, name)); !strings.Contains(string(data), text) {
		r.t.Errorf("%s lacks %q (%v):\n%s", name, text, err, data)
	}
}

func (r *reader) holds(topic string, texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		kafkatest.Eventually(r.t, text+" in "+topic, func() bool {
			return strings.Contains(strings.Join(kafkatest.Values(r.broker.ReadAll(r.t, topic)), "\n"), text)
		})
	}
}

func (r *reader) ordersCommitted(group string, offset int64) {
	r.t.Helper()
	kafkatest.Eventually(r.t, "the offset of "+group, func() bool {
		stored, found := r.broker.Committed(r.t, group, "orders")[0]
		return found && stored == offset
	})
}

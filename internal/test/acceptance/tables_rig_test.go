package acceptance

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// tableRig is a mapRig whose map has a database called shop. Its table orders has no key, so a doubled row shows.
type tableRig struct {
	*mapRig
	db    *dbtest.Database
	proxy *faultproxy.Proxy
}

const (
	// ordersInput is a static member, which takes its dead predecessor's place at once.
	ordersInput = `{name: m, format: json, kafka: "-SRV %srv% -TP %in% -GID %group% -ETP %failed% -AP group.instance.id=one%more%"}`
	toOrders    = `{database: shop, table: orders, rule: '{id: m.value}'}`
	toTopic     = `{kafka: "%to%", format: json, rule: m.value, key: nil}`
)

// newTableRig fills one partition. More is added to the input's commands, and the table refuses 13.
func newTableRig(t *testing.T, db *dbtest.Database, more, outputs string, transactional bool, values ...string) *tableRig {
	t.Helper()
	db.Exec(t, "CREATE TABLE orders (id INTEGER NOT NULL, CONSTRAINT lucky CHECK (id <> 13))")
	input := strings.Replace(ordersInput, "%more%", more, 1)
	text := fmt.Sprintf("databases: {shop: {url: %q}}\nscope: burst\ninputs: [%s]\noutputs: [%s]\n", db.URL, input, outputs)
	r := &tableRig{mapRig: newMapRig(t, text, transactional, values), db: db}
	behind, proxy := r.broker.Proxied(t)
	r.proxy = proxy
	r.write("m.yaml", strings.ReplaceAll(r.file("m.yaml"), r.broker.Addr(), behind.Addr()))
	r.write("l.yaml", "watches: [{name: w, map: m.yaml}]")
	return r
}

func (r *tableRig) run() *process { return r.start("run", "m.yaml") }

func (r *tableRig) feed(values ...string) {
	r.t.Helper()
	r.broker.Produce(r.t, kafkatest.Records(r.topics["%in%"], values...)...)
}

func (r *tableRig) ids() string {
	r.t.Helper()
	return strings.Join(r.db.Rows(r.t, "SELECT id FROM orders ORDER BY id"), " ")
}

func (r *tableRig) holds(want string) {
	r.t.Helper()
	equal(r.t, "the table", r.ids(), want)
}

// crashBetweenCommits kills a process when the database has committed, and Kafka has not.
func (r *tableRig) crashBetweenCommits(commit kmsg.Key, args ...string) {
	r.t.Helper()
	fault := r.proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(commit), When: storesProgress, Request: faultproxy.Swallow})
	p := r.start(args...)
	p.awaitHit(fault)
	p.kill()
}

// follow runs the command that an error has printed after some words.
func (r *tableRig) follow(p *process, words string) {
	r.t.Helper()
	found := regexp.MustCompile(words + `, run: kafka-adapter (.*? --execute)`).FindStringSubmatch(p.stderr.String())
	if found == nil {
		r.t.Fatalf("the error has no command %s", words)
	}
	r.broker.Evict(r.t, r.group)
	r.start(strings.Fields(found[1])...).succeeds()
}

// dump makes a backup, with pg_dump on PostgreSQL and elsewhere by copying the tables.
func (r *tableRig) dump() (restore func()) {
	t, db := r.t, r.db
	if db.Kind == dbtest.Postgres {
		path := filepath.Join(r.dir, "dump.sql")
		kafkatest.Output(t, kafkatest.Command(t, dbtest.Program("pg_dump"), "--clean", "--file", path, db.URL))
		return func() { kafkatest.Output(t, db.Client("--file", path)) }
	}
	db.Exec(t, "CREATE TABLE dumped_orders AS SELECT * FROM orders", "CREATE TABLE dumped_offsets AS SELECT * FROM kafka_adapter_offsets")
	return func() {
		db.Exec(t, "DELETE FROM orders", "INSERT INTO orders SELECT * FROM dumped_orders",
			"DELETE FROM kafka_adapter_offsets", "INSERT INTO kafka_adapter_offsets SELECT * FROM dumped_offsets")
	}
}

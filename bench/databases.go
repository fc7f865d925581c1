package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"kafka-adapter/internal/test/dbtest"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	databaseInsert = "Database: JSON orders into PostgreSQL"
	databaseUpsert = "Database: JSON orders as upserts"
	databaseOutbox = "Database: an outbox to a topic"

	ordersTable = "CREATE TABLE orders (id bigint PRIMARY KEY, customer varchar(40), amount numeric(10,2), placed timestamptz, note text)"

	tableMap = `databases: {shop: {url: %q}}
inputs: [{name: order, kafka: "-SRV %s -TP %s -GID %s -AOR earliest", format: json}]
outputs: [{database: shop, table: orders, write: %s, rule: order.value}]
`
)

// flatOrder is an order that fits one row of ordersTable.
type flatOrder struct {
	id, cents int
	placed    time.Time
}

const orderNote = "Leave it at the gate"

func newFlatOrder(id int) flatOrder {
	return flatOrder{id, newOrder(id).cents(), time.Date(2026, 3, 1, 8, 0, id, 0, time.UTC)}
}

func (o flatOrder) appendJSON(dst []byte) []byte {
	return fmt.Appendf(dst, `{"id":%d,"customer":%q,"amount":%d.%02d,"placed":%q,"note":%q}`,
		o.id, customerID(o.id), o.cents/100, o.cents%100, o.placed.Format(time.RFC3339), orderNote)
}

// appendRow spells it as COPY reads and writes it.
func (o flatOrder) appendRow(dst []byte) []byte {
	return fmt.Appendf(dst, "%d\t%s\t%d.%02d\t%s+00\t%s\n", o.id, customerID(o.id), o.cents/100, o.cents%100, o.placed.Format(time.DateTime), orderNote)
}

func (r *rig) flatOrders(count int) string {
	return r.fill(orderPartitions, count, "none", func(id int) *kgo.Record {
		return &kgo.Record{Key: []byte(customerID(id)), Value: newFlatOrder(id).appendJSON(nil)}
	})
}

// postgres is a server that starts on first use.
type postgres struct {
	*rig
	server *dbtest.Server
}

// databases times maps from the start of the process until the database and Kafka have both committed all their work.
func (r *rig) databases() {
	p := &postgres{rig: r}
	defer p.stop()
	for _, job := range []struct {
		name string
		run  func(work)
	}{{databaseInsert, p.inserts}, {databaseUpsert, p.upserts}, {databaseOutbox, p.outbox}} {
		if r.only.MatchString(job.name) {
			job.run(work{job.name, r.orders})
		}
	}
	p.grow("Growth: orders into PostgreSQL", p.growInserts)
	p.grow("Growth: an outbox", func(count int) cost { return p.ourRelay(count).run() })
}

func (p *postgres) stop() {
	if p.server != nil {
		p.server.Close()
	}
}

// grow runs kafka-adapter alone on two sizes, ten times apart.
func (p *postgres) grow(name string, run func(count int) cost) {
	if !p.only.MatchString(name) {
		return
	}
	small := p.orders / 5
	p.record(result{work{name, small}, 1, []row{{us, run(small)}}})
	p.record(result{work{name + ", tenfold", 10 * small}, 1, []row{{us, run(10 * small)}}})
}

// create returns a new database with one table, and what drops it.
func (p *postgres) create(table string) (d *dbtest.Database, drop func()) {
	if p.server == nil {
		p.server = must(dbtest.Start(dbtest.Postgres, ""))
	}
	d = must(p.server.Create())
	must(d.Query(table))
	// Dropping also makes a checkpoint, so that no run pays for the one before.
	return d, func() { check(p.server.Admin("DROP DATABASE " + d.Name + " WITH (FORCE)")) }
}

func psql(d *dbtest.Database, args ...string) []string {
	return append([]string{"env", "PGPASSWORD=" + dbtest.Password, "PGTZ=UTC"}, d.Client(args...).Args...)
}

// writeRows writes a file for psql's \copy.
func writeRows(path string, count int, appendRow func(dst []byte, id int) []byte) {
	writeSynced(path, func(file io.Writer) {
		var row []byte
		for id := range count {
			row = appendRow(row[:0], id)
			must(file.Write(row))
		}
	})
}

// launcher returns the command that watches one map.
func (p *postgres) launcher(mapText string) []string {
	check(os.WriteFile(p.path("database.map.yaml"), []byte(mapText), 0o600))
	check(os.WriteFile(p.path("launcher.yaml"), []byte("watches: [{name: shop, map: database.map.yaml}]\n"), 0o600))
	return []string{p.path("kafka-adapter"), "launch", p.path("launcher.yaml")}
}

// loader is a tool that writes count orders to a new table.
func (p *postgres) loader(name string, count int, run func(*dbtest.Database) cost) tool {
	return tool{name, func() cost {
		d, drop := p.create(ordersTable)
		defer drop()
		spent := run(d)
		_, rows := p.capture(count*80, psql(d, "--command", `\copy orders TO pstdout`)...)
		var want []byte
		check(eachOnce(count, bytes.Lines(rows), func(line []byte) (int, bool) {
			first, _, _ := bytes.Cut(line, []byte("\t"))
			id, err := strconv.Atoi(string(first))
			want = newFlatOrder(id).appendRow(want[:0])
			return id, err == nil && bytes.Equal(line, want)
		}))
		return spent
	}}
}

func (p *postgres) ourLoader(write, orders string, count int) tool {
	return p.loader(us, count, func(d *dbtest.Database) cost {
		group := p.name()
		return p.untilCommitted(group, count, p.launcher(fmt.Sprintf(tableMap, d.URL, p.node.Addr(), orders, group, write))...)
	})
}

func (p *postgres) inserts(w work) {
	orders, file := p.flatOrders(w.Messages), p.path("orders.tsv")
	defer p.drop(orders)
	defer os.Remove(file)
	writeRows(file, w.Messages, func(dst []byte, id int) []byte { return newFlatOrder(id).appendRow(dst) })
	p.measure(w, p.runs,
		p.ourLoader("insert", orders, w.Messages),
		p.loader(`psql's \copy`, w.Messages, func(d *dbtest.Database) cost {
			return p.launch(nil, psql(d, "--command", `\copy orders FROM '`+file+`'`)...).wait(false)
		}))
}

func (p *postgres) upserts(w work) {
	orders := p.flatOrders(w.Messages)
	defer p.drop(orders)
	p.measure(w, p.runs,
		p.ourLoader("upsert", orders, w.Messages),
		p.loader("Debezium", w.Messages, func(d *dbtest.Database) cost {
			group := p.name()
			return p.untilCommitted(group, w.Messages, p.debezium(d, orders, group)...)
		}))
}

func (p *postgres) growInserts(count int) cost {
	orders := p.flatOrders(count)
	defer p.drop(orders)
	return p.ourLoader("insert", orders, count).run()
}

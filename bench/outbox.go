package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kafka-adapter/internal/test/dbtest"
)

const (
	eventsTable = "CREATE TABLE events (id bigint PRIMARY KEY, customer varchar(40) NOT NULL, payload jsonb NOT NULL)"

	outboxMap = `databases: {shop: {url: %q}}
inputs: [{name: event, database: shop, outbox: events, done: delete}]
outputs: [{kafka: "-SRV %s -TP %s -TID %[3]s", format: json, key: event.value.customer, rule: event.value.payload}]
`
	// bareBatch is the most rows that kafka-adapter takes at once.
	bareBatch = 50_000
)

func (p *postgres) outbox(w work) {
	p.measure(w, p.runs, p.ourRelay(w.Messages), p.bareRelay(w.Messages))
}

// relay is a tool that empties a new outbox of count orders.
func (p *postgres) relay(name string, count int, run func(*dbtest.Database) cost) tool {
	return tool{name, func() cost {
		d, drop := p.create(eventsTable)
		defer drop()
		file := p.path("events.tsv")
		writeRows(file, count, func(dst []byte, id int) []byte {
			dst = fmt.Appendf(dst, "%d\t%s\t", id, customerID(id))
			return append(newFlatOrder(id).appendJSON(dst), '\n')
		})
		must(d.Query(`\copy events FROM '` + file + "'\nVACUUM ANALYZE events"))
		check(os.Remove(file))
		check(p.server.Admin("CHECKPOINT"))
		spent := run(d)
		if left := must(d.Query("SELECT count(*) FROM events"))[0]; left != "0" {
			check(fmt.Errorf("%s left %s rows in the outbox", name, left))
		}
		return spent
	}}
}

func (p *postgres) ourRelay(count int) tool {
	return p.relay(us, count, func(d *dbtest.Database) cost {
		topic := p.topic(orderPartitions)
		defer p.drop(topic)
		spent := p.untilDeleted(d, count-1, p.launcher(fmt.Sprintf(outboxMap, d.URL, p.node.Addr(), topic))...)
		checkPayloads(count, p.values(topic, count))
		return spent
	})
}

// bareRelay only prints the rows and deletes them, which any relay must at least have the database do.
func (p *postgres) bareRelay(count int) tool {
	return p.relay("psql's SELECT and DELETE", count, func(d *dbtest.Database) cost {
		var script strings.Builder
		for first := 0; first < count; first += bareBatch {
			fmt.Fprintf(&script, "SELECT * FROM events ORDER BY id LIMIT %d;\n", bareBatch)
			fmt.Fprintf(&script, "DELETE FROM events WHERE id >= %d AND id < %d;\n", first, first+bareBatch)
		}
		check(os.WriteFile(p.path("relay.sql"), []byte(script.String()), 0o600))
		spent, rows := p.capture(count*150, psql(d, "--file", p.path("relay.sql"))...)
		checkPayloads(count, func(yield func([]byte) bool) {
			for line := range bytes.Lines(rows) {
				if !yield(line[bytes.LastIndexByte(line, '|')+1:]) {
					return
				}
			}
		})
		return spent
	})
}

// untilDeleted runs a service until the event with this id has left the outbox.
func (p *postgres) untilDeleted(d *dbtest.Database, id int, args ...string) cost {
	conn := must(pgconn.Connect(p.ctx, d.URL))
	defer conn.Close(p.ctx)
	query := fmt.Sprint("SELECT FROM events WHERE id = ", id)
	service := p.launch(nil, args...)
	waiting := true
	for waiting && service.running() && time.Since(service.started) < 5*time.Minute {
		time.Sleep(25 * time.Millisecond)
		waiting = len(must(conn.Exec(p.ctx, query).ReadAll())[0].Rows) > 0
	}
	wall := time.Since(service.started)
	spent := service.stop()
	if waiting {
		check(fmt.Errorf("%.200s did not empty the outbox:\n%s", service.cmd, service.stderr.Bytes()))
	}
	spent.Wall = wall
	return spent
}

// checkPayloads compares fields, since jsonb does not keep their order.
func checkPayloads(count int, payloads iter.Seq[[]byte]) {
	check(eachOnce(count, payloads, func(payload []byte) (int, bool) {
		var got struct {
			ID             int
			Customer, Note string
			Amount         json.Number
			Placed         time.Time
		}
		err := json.Unmarshal(payload, &got)
		want := newFlatOrder(got.ID)
		amount := fmt.Sprintf("%d.%02d", want.cents/100, want.cents%100)
		return got.ID, err == nil && got.Customer == customerID(got.ID) && got.Note == orderNote &&
			got.Amount.String() == amount && got.Placed.Equal(want.placed)
	}))
}

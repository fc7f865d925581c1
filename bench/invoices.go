package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	customers       = 1000
	orderPartitions = 4
	invoiceFilter   = `{id, customer: ($names[0][.customer] // error("unknown customer")), total: ([.items[] | .price * .qty] | add)}`
)

func customerID(order int) string { return fmt.Sprintf("C%04d", order%customers) }

// order returns an order and its total in cents, which stays below the map's alert.
func order(id int) (text []byte, cents int) {
	first, second, quantity := 100+id%9000, 5+id%700, 1+id%9
	text = fmt.Appendf(nil, `{"id":%d,"customer":%q,"region":"emea","items":[{"sku":"PAL-80","price":%d.%02d,"qty":%d},{"sku":"STR-12","price":%d.%02d,"qty":3}]}`,
		id, customerID(id), first/100, first%100, quantity, second/100, second%100)
	return text, first*quantity + second*3
}

// invoices times the invoice map from the start of the process until all its output is committed.
func (r *rig) invoices() {
	work := fmt.Sprintf("Watch: %d orders to invoices", r.orders)
	if !r.only.MatchString(work) {
		return
	}
	r.writeCustomers()
	orders := r.fill(orderPartitions, r.orders, "none", func(i int) *kgo.Record {
		text, _ := order(i)
		return &kgo.Record{Key: []byte(customerID(i)), Value: text}
	})
	defer r.drop(orders)
	rates := map[string][]float64{}
	mapper := func(name string, run func(group, invoices string) (cost, float64)) tool {
		return tool{name, func() cost {
			invoices := r.topic(orderPartitions)
			defer r.drop(invoices)
			spent, rate := run(r.name(), invoices)
			if !r.asRelease {
				rates[name] = append(rates[name], rate)
			}
			r.checkInvoices(invoices)
			return spent
		}}
	}
	r.compare(work, r.runs,
		mapper(us, func(group, invoices string) (cost, float64) {
			return r.untilCommitted(group, r.path("kafka-adapter"), "launch", r.launcherFile(group, orders, invoices))
		}),
		mapper("Kafka Streams", func(group, invoices string) (cost, float64) {
			return r.untilCommitted(group, r.java("Invoices", group, orders, invoices, r.path("customers.json"), r.path("streams"))...)
		}),
		mapper("kcat, jq, kcat", func(_, invoices string) (cost, float64) {
			read, write := r.kcat(kcatReading, "-t", orders, "-c", fmt.Sprint(r.orders)), r.kcat(kcatWriting, "-t", invoices)
			script := fmt.Sprintf(`%s | jq -c --slurpfile names "$0" "$1" | %s`, strings.Join(read, " "), strings.Join(write, " "))
			spent := r.launch(nil, "sh", "-c", script, r.path("customers.json"), invoiceFilter).wait(false)
			return spent, float64(r.orders) / spent.wall.Seconds()
		}))
	for _, name := range []string{us, "Kafka Streams"} {
		if len(rates[name]) > 0 {
			r.notes = append(r.notes, fmt.Sprintf("After its first commit, %s maps %.0f orders a second.", name, median(rates[name], func(v float64) float64 { return v })))
		}
	}
}

func (r *rig) writeCustomers() {
	table, names := "id,name\n", map[string]string{}
	for i := range customers {
		names[customerID(i)] = "Company " + customerID(i)
		table += customerID(i) + "," + names[customerID(i)] + "\n"
	}
	check(os.WriteFile(r.path("customers.csv"), []byte(table), 0o600))
	check(os.WriteFile(r.path("customers.json"), must(json.Marshal(names)), 0o600))
}

func (r *rig) launcherFile(group, orders, invoices string) string {
	overrides := fmt.Sprintf("-IAKAFKA1 '-TP %s -GID %s' -IF2 '%s' -OAKAFKA1 '-TP %s -TID %[2]s'", orders, group, r.path("customers.csv"), invoices)
	text := fmt.Sprintf("resources: {brokers: %q}\nwatches:\n  - name: billing\n    map: %q\n    overrides: %q\n",
		r.node.Addr(), must(filepath.Abs("examples/invoice/invoice.map.yaml")), overrides)
	check(os.WriteFile(r.path("launcher.yaml"), []byte(text), 0o600))
	return r.path("launcher.yaml")
}

// untilCommitted runs a service until its group has committed every order, and returns its rate without start-up too.
func (r *rig) untilCommitted(group string, args ...string) (spent cost, rate float64) {
	p := r.launch(nil, args...)
	var firstAt time.Time
	first, done := 0, 0
	for done < r.orders && time.Since(p.started) < 5*time.Minute && r.ctx.Err() == nil {
		time.Sleep(25 * time.Millisecond)
		if done = r.committed(group); first == 0 {
			first, firstAt = done, time.Now()
		}
	}
	wall, rate := time.Since(p.started), float64(done-first)/time.Since(firstAt).Seconds()
	interrupt(p.cmd)
	if spent = p.wait(true); done < r.orders {
		check(fmt.Errorf("%.200s committed %d of %d orders:\n%s", p.cmd, done, r.orders, p.stderr.Bytes()))
	}
	spent.wall = wall
	return spent, rate
}

func (r *rig) checkInvoices(topic string) {
	seen, found := make([]bool, r.orders), 0
	for value := range r.values(topic, r.orders) {
		var invoice struct {
			ID       int
			Customer string
			Total    float64 // jq has only floats
		}
		check(json.Unmarshal(value, &invoice))
		if _, cents := order(invoice.ID); seen[invoice.ID] || invoice.Customer != "Company "+customerID(invoice.ID) || math.Abs(invoice.Total*100-float64(cents)) > 0.01 {
			check(fmt.Errorf("an invoice is wrong or repeated: %s", value))
		}
		seen[invoice.ID] = true
		found++
	}
	if found != r.orders {
		check(fmt.Errorf("%d of %d invoices arrived", found, r.orders))
	}
}

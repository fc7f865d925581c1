package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
)

const (
	jsonWatch = "Watch: JSON orders to invoices"
	avroWatch = "Watch: Avro orders to Avro invoices"
	xmlWatch  = "Watch: XML orders to invoices"
	echoWatch = "Watch: a persistent program that echoes"

	invoiceMap    = "examples/invoice/invoice.map.yaml"
	invoiceFilter = `{id, customer: ($names[0][.customer] // error("unknown customer")), total: ([.items[] | .price * .qty] | add)}`

	echoMap = `inputs: [{kafka: "-SRV %%brokers%% -TP in -AOR earliest"}]
outputs: [{kafka: "-SRV %%brokers%% -TP out"}]
persistent: true
pipeline: 64
exec: [%q]
`
)

// watches times maps from the start of the process until all their output is committed.
func (r *rig) watches() {
	for _, watch := range []struct {
		work
		run func(work)
	}{
		{work{jsonWatch, r.orders}, r.watchJSON}, {work{avroWatch, r.orders}, r.watchAvro},
		{work{xmlWatch, r.slowOrders}, r.watchXML}, {work{echoWatch, r.slowOrders}, r.watchEcho},
	} {
		if r.only.MatchString(watch.Name) {
			watch.run(watch.work)
		}
	}
}

// invoicer is a tool that writes count invoices in JSON to a new topic.
func (r *rig) invoicer(name string, count int, run func(group, invoices string) cost) tool {
	return tool{name, func() cost {
		invoices := r.topic(orderPartitions)
		defer r.drop(invoices)
		spent := run(r.name(), invoices)
		r.checkInvoices(invoices, count, jsonInvoice)
		return spent
	}}
}

func (r *rig) ourInvoicer(name, mapFile, orders string, count int) tool {
	return r.invoicer(name, count, func(_, invoices string) cost {
		return r.runMap(mapFile, orders, invoices, count, r.customersOverride())
	})
}

func (r *rig) customersOverride() string { return fmt.Sprintf("-IF2 '%s'", r.path("customers.csv")) }

func (r *rig) watchJSON(w work) {
	orders, names := r.textOrders(jsonOrder, w.Messages), r.path("customers.json")
	defer r.drop(orders)
	r.measure(w, r.runs,
		r.ourInvoicer(us, invoiceMap, orders, w.Messages),
		r.invoicer("Kafka Streams", w.Messages, func(group, invoices string) cost {
			return r.untilCommitted(group, w.Messages, r.java("Invoices", group, orders, invoices, names, r.path("streams"))...)
		}),
		r.invoicer("Bento", w.Messages, func(group, invoices string) cost {
			return r.untilCommitted(group, w.Messages,
				r.bento("invoices", "GROUP="+group, "ORDERS="+orders, "INVOICES="+invoices, "NAMES="+string(must(os.ReadFile(names))))...)
		}),
		r.invoicer("kcat, jq, kcat", w.Messages, func(_, invoices string) cost {
			read, write := r.kcat(kcatReading, "-t", orders, "-c", fmt.Sprint(w.Messages)), r.kcat(kcatWriting, "-t", invoices)
			script := fmt.Sprintf(`%s | jq -c --slurpfile names "$0" "$1" | %s`, strings.Join(read, " "), strings.Join(write, " "))
			return r.launch(nil, "sh", "-c", script, names, invoiceFilter).wait(false)
		}))
}

// watchAvro runs one map on the same orders in Avro and in JSON.
func (r *rig) watchAvro(w work) {
	typed, plain := r.fillTyped(orderPartitions, w.Messages, sr.Schema{Schema: orderSchema}, avroOrder), r.textOrders(jsonOrder, w.Messages)
	defer r.drop(typed)
	defer r.drop(plain)
	r.measure(w, r.runs,
		tool{us, func() cost {
			invoices := r.topic(orderPartitions)
			defer r.drop(invoices)
			id := r.register(invoices, sr.Schema{Schema: invoiceSchema})
			spent := r.runMap(invoiceMap, typed, invoices, w.Messages, r.customersOverride(), "-VHM", "avro", "-REGISTRY", r.registry.URL())
			r.checkInvoices(invoices, w.Messages, func(value []byte) invoice { return avroInvoice(id, value) })
			return spent
		}},
		r.ourInvoicer("ours in JSON", invoiceMap, plain, w.Messages))
}

func (r *rig) watchXML(w work) {
	orders := r.textOrders(xmlOrder, w.Messages)
	defer r.drop(orders)
	r.measure(w, r.runs, r.ourInvoicer(us, "bench/testdata/xml-invoice.map.yaml", orders, w.Messages))
}

// watchEcho passes one partition through a program, in a pipeline.
func (r *rig) watchEcho(w work) {
	data := newPayloads(w.Messages, 100)
	in := r.filled(1, data, "none")
	defer r.drop(in)
	r.measure(w, r.runs, tool{us, func() cost {
		out, text := r.topic(1), fmt.Sprintf(echoMap, r.path("echo"))
		defer r.drop(out)
		check(os.WriteFile(r.path("echo.map.yaml"), []byte(text), 0o600))
		spent := r.runMap(r.path("echo.map.yaml"), in, out, w.Messages, "")
		check(data.verify(r.values(out, w.Messages)))
		return spent
	}})
}

// runMap has a launcher map count messages from one topic to another, exactly once. Both cards get the commands.
func (r *rig) runMap(mapFile, from, to string, count int, overrides string, commands ...string) cost {
	group := r.name()
	overrides += fmt.Sprintf(" -IAKAFKA1 '-TP %s -GID %s %s' -OAKAFKA1 '-TP %s -TID %[2]s %[3]s'", from, group, strings.Join(commands, " "), to)
	return r.runWatch(mapFile, overrides, group, count)
}

// runWatch has a launcher run one watch, with further settings, until its group has committed count messages.
func (r *rig) runWatch(mapFile, overrides, group string, count int, settings ...string) cost {
	text := fmt.Sprintf("resources: {brokers: %q}\nwatches:\n  - name: billing\n    map: %q\n    overrides: %q\n",
		r.node.Addr(), must(filepath.Abs(mapFile)), overrides)
	for _, setting := range settings {
		text += "    " + setting + "\n"
	}
	check(os.WriteFile(r.path("launcher.yaml"), []byte(text), 0o600))
	return r.untilCommitted(group, count, r.path("kafka-adapter"), "launch", r.path("launcher.yaml"))
}

// untilCommitted runs a service until its group has committed count messages.
func (r *rig) untilCommitted(group string, count int, args ...string) cost {
	p := r.launch(nil, args...)
	var firstAt time.Time
	first, done := 0, 0
	for done < count && p.running() && time.Since(p.started) < 5*time.Minute {
		time.Sleep(25 * time.Millisecond)
		done = r.committed(group)
		if first == 0 {
			first, firstAt = done, time.Now()
		}
	}
	wall, steady := time.Since(p.started), time.Since(firstAt)
	spent := p.stop()
	if done < count {
		check(fmt.Errorf("%.200s committed %d of %d messages:\n%s", p.cmd, done, count, p.stderr.Bytes()))
	}
	spent.Wall = wall
	if done > first {
		spent.SteadyRate = float64(done-first) / steady.Seconds()
	}
	return spent
}

package main

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	stateWatch   = "State: invoices with unique and a counter"
	stateLoad    = "State: remembered ids, loaded at the start"
	functionCall = "State: a rule that calls a function"

	idsMap = `state: %s
inputs: [{name: id, kafka: "-SRV %%brokers%% -TP in -AOR earliest", unique: {by: id.value, for: 30d}}]
outputs: [{kafka: "-SRV %%brokers%% -TP out", rule: id.value}]
`
	vatMap = `functions:
  vat(net, region): 'round(net * (region == "emea" ? 0.19 : 0.20), 2)'
inputs: [{name: order, file: orders.jsonl, format: json}]
outputs: [{file: "-", format: json, rule: 'sum(order.value.items, %s)'}]
`
	vatByFunction = `vat(.price * .qty, order.value.region)`
	vatInPlace    = `round(.price * .qty * (order.value.region == "emea" ? 0.19 : 0.20), 2)`
)

// states times what a map pays for state and for functions.
func (r *rig) states() {
	if w := (work{stateWatch, r.orders}); r.only.MatchString(w.Name) {
		r.watchWithState(w)
	}
	if w := (work{stateLoad, 10 * r.orders}); r.only.MatchString(w.Name) {
		r.loadIDs(w)
	}
	if w := (work{functionCall, r.orders}); r.only.MatchString(w.Name) {
		r.callFunction(w)
	}
}

// mapFile saves a map in the scratch folder, and returns its path.
func (r *rig) mapFile(text string) string {
	path := r.path(r.name() + ".map.yaml")
	check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// watchWithState runs the invoice map as it is, and with every order's id remembered and every invoice numbered.
func (r *rig) watchWithState(w work) {
	orders := r.textOrders(jsonOrder, w.Messages)
	defer r.drop(orders)
	numbering := strings.NewReplacer(
		"name: order\n", "name: order\n    unique: {by: order.value.id, for: 30d}\n",
		"{id: ", `{number: next("invoice"), id: `,
	).Replace(string(must(os.ReadFile(invoiceMap))))
	r.measure(w, r.runs,
		r.invoicer(us, w.Messages, func(state, invoices string) cost {
			spent := r.runMap(r.mapFile("state: "+state+"\n"+numbering), orders, invoices, w.Messages, r.customersOverride())
			defer r.drop(state + ".state")
			r.checkNumbers(invoices, w.Messages)
			r.checkRemembered(state+".state", w.Messages)
			return spent
		}),
		r.ourInvoicer("ours without state", invoiceMap, orders, w.Messages))
}

// checkNumbers fails unless the invoices have the numbers from 1 to count.
func (r *rig) checkNumbers(topic string, count int) {
	check(eachOnce(count, r.values(topic, count), func(value []byte) (int, bool) {
		var numbered struct{ Number int }
		err := json.Unmarshal(value, &numbered)
		return numbered.Number - 1, err == nil
	}))
}

// checkRemembered fails unless a state's topic holds count ids.
func (r *rig) checkRemembered(topic string, count int) {
	ids := 0
	for value := range r.values(topic, count) {
		if strings.Contains(string(value), `"for_ms":`) {
			ids++
		}
	}
	if ids != count {
		check(fmt.Errorf("topic %s holds %d of %d ids", topic, ids, count))
	}
}

// loadIDs times a watch from its start to its first commit, between which it reads ids as long as a UUID.
func (r *rig) loadIDs(w work) {
	id := func(i int) []byte { return fmt.Appendf(nil, "3f2b8c1e-7a4d-4e9b-b6c5-%012d", i) }
	state := r.name()
	mapFile := r.mapFile(fmt.Sprintf(idsMap, state))
	fresh := w.Messages
	// Of a thousand remembered ids and a new one, only the new one may pass.
	filter := func(remembered int) cost {
		fresh++
		in := r.fill(1, remembered+1, "none", func(i int) *kgo.Record {
			if i == remembered {
				return &kgo.Record{Value: id(fresh)}
			}
			return &kgo.Record{Value: id((w.Messages - 1) * (i + 1) / remembered)}
		})
		defer r.drop(in)
		out := r.topic(1)
		defer r.drop(out)
		spent := r.runMap(mapFile, in, out, remembered+1, "")
		check(eachOnce(1, r.values(out, 1), func(value []byte) (int, bool) { return 0, string(value) == string(id(fresh)) }))
		spent.SteadyRate = 0
		return spent
	}
	filter(0) // creates the state's topic
	defer r.drop(state + ".state")

	const lifetime = 30 * 24 * time.Hour
	until := time.Now().Add(lifetime).UTC().Format("2006-01-02T15:04:05.000Z")
	value := fmt.Appendf(nil, `{"version":1,"until":%q,"for_ms":%d}`, until, lifetime.Milliseconds())
	first := kgo.AbortingFirstErrPromise(r.client)
	for i := range w.Messages {
		r.client.Produce(r.ctx, &kgo.Record{Topic: state + ".state", Key: append([]byte("seen:"), id(i)...), Value: value}, first.Promise())
	}
	check(r.client.Flush(r.ctx))
	check(first.Err())
	r.measure(w, r.runs, tool{us, func() cost { return filter(min(1000, w.Messages)) }})
}

// callFunction adds up the tax on the orders of a file, with a function and with its body in place.
func (r *rig) callFunction(w work) {
	file, want := r.path("orders.jsonl"), crc32.NewIEEE()
	defer os.Remove(file)
	tax := func(cents int) int { return (cents*19 + 50) / 100 }
	writeSynced(file, func(lines io.Writer) {
		for id := range w.Messages {
			o := newOrder(id)
			must(lines.Write(append(o.text(jsonOrder), '\n')))
			must(fmt.Fprintln(want, decimal(tax(o.firstPrice*o.firstQuantity)+tax(o.secondPrice*3))))
		}
	})
	taxer := func(name, rule string) tool {
		mapFile := r.mapFile(fmt.Sprintf(vatMap, rule))
		return tool{name, func() cost { return r.expect(want.Sum32(), r.path("kafka-adapter"), "run", mapFile, "-IF1", file) }}
	}
	r.measure(w, r.runs, taxer(us, vatByFunction), taxer("ours in place", vatInPlace))
}

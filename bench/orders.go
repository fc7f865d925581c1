package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	customers       = 1000
	orderPartitions = 4

	money = `{"type":"bytes","logicalType":"decimal","precision":12,"scale":2}`

	orderSchema = `{"type":"record","name":"Order","fields":[
		{"name":"id","type":"long"},{"name":"customer","type":"string"},{"name":"region","type":"string"},
		{"name":"items","type":{"type":"array","items":{"type":"record","name":"Item","fields":[
			{"name":"sku","type":"string"},{"name":"price","type":` + money + `},{"name":"qty","type":"int"}]}}}]}`
	invoiceSchema = `{"type":"record","name":"Invoice","fields":[
		{"name":"id","type":"long"},{"name":"customer","type":"string"},{"name":"total","type":` + money + `}]}`

	jsonOrder = `{"id":%d,"customer":%q,"region":"emea","items":[{"sku":"PAL-80","price":%d.%02d,"qty":%d},{"sku":"STR-12","price":%d.%02d,"qty":3}]}`
	xmlOrder  = `<?xml version="1.0" encoding="UTF-8"?><order id="%d" currency="EUR"><customer>%s</customer><region>emea</region>` +
		`<placed>2026-03-01T08:00:00Z</placed><items><item sku="PAL-80"><name>Pallet, 80 by 120</name><price>%d.%02d</price><qty>%d</qty></item>` +
		`<item sku="STR-12"><name>Straps &amp; buckles</name><price>%d.%02d</price><qty>3</qty></item></items><note>Leave at the gate</note></order>`
)

var avroOrders, avroInvoices = avro.MustParse(orderSchema), avro.MustParse(invoiceSchema)

func customerID(order int) string { return fmt.Sprintf("C%04d", order%customers) }

// order is the input of the invoice map: two items, with prices in cents. Its total stays below the map's alert.
type order struct{ id, firstPrice, firstQuantity, secondPrice int }

func newOrder(id int) order { return order{id, 100 + id%9000, 1 + id%9, 5 + id%700} }

func (o order) cents() int { return o.firstPrice*o.firstQuantity + o.secondPrice*3 }

func (o order) record(value []byte) *kgo.Record {
	return &kgo.Record{Key: []byte(customerID(o.id)), Value: value}
}

// text spells an order in the layout jsonOrder or xmlOrder.
func (o order) text(layout string) []byte {
	return fmt.Appendf(nil, layout, o.id, customerID(o.id), o.firstPrice/100, o.firstPrice%100, o.firstQuantity, o.secondPrice/100, o.secondPrice%100)
}

// textOrders returns a new topic of orders in the layout jsonOrder or xmlOrder.
func (r *rig) textOrders(layout string, count int) string {
	return r.fill(orderPartitions, count, "none", func(id int) *kgo.Record {
		o := newOrder(id)
		return o.record(o.text(layout))
	})
}

func avroOrder(prefix []byte, id int) *kgo.Record {
	o := newOrder(id)
	return o.record(must(avroOrders.AppendEncode(prefix, map[string]any{"id": id, "customer": customerID(id), "region": "emea", "items": []any{
		map[string]any{"sku": "PAL-80", "price": big.NewRat(int64(o.firstPrice), 100), "qty": o.firstQuantity},
		map[string]any{"sku": "STR-12", "price": big.NewRat(int64(o.secondPrice), 100), "qty": 3},
	}})))
}

// writeCustomers writes the look-up table, as CSV for us and as JSON for the peers.
func (r *rig) writeCustomers() {
	table, names := "id,name\n", map[string]string{}
	for i := range customers {
		names[customerID(i)] = "Company " + customerID(i)
		table += customerID(i) + "," + names[customerID(i)] + "\n"
	}
	check(os.WriteFile(r.path("customers.csv"), []byte(table), 0o600))
	check(os.WriteFile(r.path("customers.json"), must(json.Marshal(names)), 0o600))
}

type invoice struct {
	ID       int
	Customer string
	Total    float64 // jq and Bento have only floats
}

func jsonInvoice(value []byte) (in invoice) {
	check(json.Unmarshal(value, &in))
	return in
}

func avroInvoice(schemaID int, value []byte) invoice {
	var fields struct {
		ID       int     `avro:"id"`
		Customer string  `avro:"customer"`
		Total    big.Rat `avro:"total"`
	}
	datum, prefixed := bytes.CutPrefix(value, wirePrefix(schemaID))
	if !prefixed || len(must(avroInvoices.Decode(datum, &fields))) > 0 {
		check(fmt.Errorf("not an invoice in Avro: %q", value))
	}
	total, _ := fields.Total.Float64()
	return invoice{fields.ID, fields.Customer, total}
}

func (r *rig) checkInvoices(topic string, count int, decode func([]byte) invoice) {
	check(eachOnce(count, r.values(topic, count), func(value []byte) (int, bool) {
		in := decode(value)
		return in.ID, in.Customer == "Company "+customerID(in.ID) && math.Abs(in.Total*100-float64(newOrder(in.ID).cents())) < 0.01
	}))
}

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"os"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

const orderSchema = `{"type":"record","name":"Order","fields":[
	{"name":"id","type":"long"},{"name":"customer","type":"string"},{"name":"region","type":{"type":"enum","name":"Region","symbols":["emea","apac"]}},
	{"name":"sku","type":"string"},{"name":"qty","type":"int"},{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":12,"scale":2}},
	{"name":"currency","type":"string"},{"name":"placed","type":{"type":"long","logicalType":"timestamp-millis"}},
	{"name":"paid","type":"boolean"},{"name":"note","type":["null","string"]}]}`

// typedOrder returns an order of ten fields as JSON, and as the value that another library encodes.
func typedOrder(id int) (text []byte, value map[string]any) {
	placed, cents := time.UnixMilli(1772352000000+int64(id)).UTC(), 100+id%90000
	text = fmt.Appendf(nil, `{"id":%d,"customer":%q,"region":"emea","sku":"PAL-80","qty":%d,"total":%d.%02d,"currency":"EUR","placed":%q,"paid":true,"note":null}`,
		id, customerID(id), 1+id%9, cents/100, cents%100, placed.Format("2006-01-02T15:04:05.000Z"))
	return text, map[string]any{
		"id": id, "customer": customerID(id), "region": "emea", "sku": "PAL-80", "qty": 1 + id%9,
		"total": big.NewRat(int64(cents), 100), "currency": "EUR", "placed": placed, "paid": true, "note": nil,
	}
}

// schemas times a GET of Avro orders against the release passing the same JSON through, at two sizes.
func (r *rig) schemas() {
	if !r.only.MatchString("Avro") {
		return
	}
	registry, schema := srfake.New(), avro.MustParse(orderSchema)
	defer registry.Close()
	registry.SeedSchema("orders-value", 1, 1, sr.Schema{Schema: orderSchema})
	for _, count := range []int{r.orders / 10, r.orders} {
		var want bytes.Buffer
		plain := r.fill(1, count, "none", func(i int) *kgo.Record {
			text, _ := typedOrder(i)
			want.Write(append(text, '\n'))
			return &kgo.Record{Value: text}
		})
		typed := r.fill(1, count, "none", func(i int) *kgo.Record {
			_, value := typedOrder(i)
			return &kgo.Record{Value: must(schema.AppendEncode(binary.BigEndian.AppendUint32([]byte{0}, 1), value))}
		})
		var converting, passing []cost
		for range r.runs {
			var got uint32
			converting = append(converting, r.pipeFrom(func(pipe *os.File) { got = checksum(pipe) },
				r.ours("get", "--format", "lines", "-TP", typed, "-QTY", "S", "-LSN", "0", "-VHM", "avro", "-REGISTRY", registry.URL())...))
			r.asRelease = true
			spent, output := r.capture(3*want.Len(), r.ours("get", "--format", "json", "-TP", plain, "-QTY", "S", "-LSN", "0")...)
			r.asRelease, passing = false, append(passing, spent)
			if got != checksum(bytes.NewReader(want.Bytes())) || bytes.Count(output, []byte("\n")) != count {
				check(fmt.Errorf("the %d orders came back changed", count))
			}
		}
		r.drop(plain)
		r.drop(typed)
		ours := medianCost(converting)
		printRow(fmt.Sprintf("Avro: GET %d orders to JSON lines", count), us, ours, ours)
		printRow("", released+", `--format json` on the same JSON", medianCost(passing), ours)
	}
}

package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"strconv"
	"time"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"
)

// typedOrder is an order of ten fields, as in testdata/order.avsc and order.proto.
type typedOrder struct {
	ID                                    int
	Customer, Region, SKU, Currency, Note string
	Qty                                   int
	Cents, PlacedMillis                   int64
	Paid                                  bool
}

func newTypedOrder(id int) typedOrder {
	o := typedOrder{
		ID: id, Customer: customerID(id), Region: "emea", SKU: "PAL-80", Currency: "EUR", Qty: 1 + id%9,
		Cents: int64(100 + id%90000), PlacedMillis: 1772352000000 + int64(id), Paid: true,
	}
	if id%4 == 3 {
		o.Note = "Leave at the gate"
	}
	return o
}

// appendLine appends the order as kafka-adapter prints it from Avro.
func (o typedOrder) appendLine(dst []byte) []byte {
	return o.appendLineWith(dst, fmt.Sprintf("%d.%02d", o.Cents/100, o.Cents%100), time.UnixMilli(o.PlacedMillis).UTC().Format(`"2006-01-02T15:04:05.000Z"`))
}

// appendUnderlyingLine gives the decimal as bytes and the time as a number, the only form that Bento takes for Avro.
func (o typedOrder) appendUnderlyingLine(dst []byte) []byte {
	cents, escaped := big.NewInt(o.Cents), ""
	for _, b := range cents.FillBytes(make([]byte, cents.BitLen()/8+1)) {
		escaped += fmt.Sprintf(`\u%04x`, b)
	}
	return o.appendLineWith(dst, `"`+escaped+`"`, strconv.FormatInt(o.PlacedMillis, 10))
}

func (o typedOrder) appendLineWith(dst []byte, total, placed string) []byte {
	note := "null"
	if o.Note != "" {
		note = strconv.Quote(o.Note)
	}
	return fmt.Appendf(dst, `{"id":%d,"customer":%q,"region":%q,"sku":%q,"qty":%d,"total":%s,"currency":%q,"placed":%s,"paid":%t,"note":%s}`+"\n",
		o.ID, o.Customer, o.Region, o.SKU, o.Qty, total, o.Currency, placed, o.Paid, note)
}

// parseTypedOrder reads any tool's JSON. Numbers may be quoted, and a time that is a number marks the underlying form.
func parseTypedOrder(line []byte) typedOrder {
	var parsed struct {
		typedOrder
		ID            json.Number
		Total, Placed json.RawMessage
	}
	check(json.Unmarshal(line, &parsed))
	o := parsed.typedOrder
	o.ID, _ = strconv.Atoi(parsed.ID.String()) // Protobuf's JSON leaves out a zero
	if json.Unmarshal(parsed.Placed, &o.PlacedMillis) == nil {
		var octets string
		check(json.Unmarshal(parsed.Total, &octets))
		for _, octet := range octets {
			o.Cents = o.Cents<<8 | int64(octet)
		}
		return o
	}
	var placed time.Time
	var total json.Number
	check(json.Unmarshal(parsed.Placed, &placed))
	check(json.Unmarshal(parsed.Total, &total))
	o.Cents, o.PlacedMillis = int64(math.Round(100*must(total.Float64()))), placed.UnixMilli()
	return o
}

// codec writes and reads orders in one kind of schema, without the product's code.
type codec struct {
	name   string
	schema sr.Schema
	encode func(dst []byte, o typedOrder) []byte
	// normalize returns an order's id and its bytes as encode writes them, since writers may order fields as they like.
	normalize func(datum []byte) (id int, normal []byte)
	bentoLine func(o typedOrder, dst []byte) []byte
}

// wirePrefix is what precedes a datum whose schema has this id in the registry.
func wirePrefix(schemaID int) []byte {
	return binary.BigEndian.AppendUint32([]byte{0}, uint32(schemaID))
}

func avroCodec() codec {
	text := string(must(os.ReadFile("bench/testdata/order.avsc")))
	schema := avro.MustParse(text)
	return codec{
		name: "Avro", schema: sr.Schema{Schema: text}, bentoLine: typedOrder.appendUnderlyingLine,
		encode: func(dst []byte, o typedOrder) []byte {
			fields := map[string]any{
				"id": o.ID, "customer": o.Customer, "region": o.Region, "sku": o.SKU, "qty": o.Qty, "total": big.NewRat(o.Cents, 100),
				"currency": o.Currency, "placed": time.UnixMilli(o.PlacedMillis), "paid": o.Paid, "note": nil,
			}
			if o.Note != "" {
				fields["note"] = o.Note
			}
			return must(schema.AppendEncode(dst, fields))
		},
		normalize: func(datum []byte) (int, []byte) {
			id, _ := binary.Varint(datum) // Avro has one order of fields, and the id is the first
			return int(id), datum
		},
	}
}

func (r *rig) protobufCodec() codec {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: []string{"bench/testdata"}})}
	descriptor := must(compiler.Compile(r.ctx, "order.proto"))[0].Messages().Get(0)
	return codec{
		name: "Protobuf", schema: sr.Schema{Schema: string(must(os.ReadFile("bench/testdata/order.proto"))), Type: sr.TypeProtobuf},
		encode: appendProtobuf, bentoLine: typedOrder.appendLine,
		normalize: func(datum []byte) (int, []byte) {
			message := dynamicpb.NewMessage(descriptor)
			check(proto.Unmarshal(datum[1:], message))
			id := message.Get(descriptor.Fields().ByName("id")).Int()
			return int(id), must(proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{datum[0]}, message))
		},
	}
}

func appendProtobuf(dst []byte, o typedOrder) []byte {
	number := func(dst []byte, field protowire.Number, value int64) []byte {
		if value == 0 {
			return dst
		}
		return protowire.AppendVarint(protowire.AppendTag(dst, field, protowire.VarintType), uint64(value))
	}
	text := func(dst []byte, field protowire.Number, value string) []byte {
		if value == "" {
			return dst
		}
		return protowire.AppendString(protowire.AppendTag(dst, field, protowire.BytesType), value)
	}
	const firstMessage, emea = 0, 1
	dst = number(append(dst, firstMessage), 1, int64(o.ID))
	dst = text(dst, 2, o.Customer)
	dst = number(dst, 3, emea)
	dst = text(dst, 4, o.SKU)
	dst = number(dst, 5, int64(o.Qty))
	dst = protowire.AppendFixed64(protowire.AppendTag(dst, 6, protowire.Fixed64Type), math.Float64bits(float64(o.Cents)/100))
	dst = text(dst, 7, o.Currency)
	dst = text(dst, 8, string(number(number(nil, 1, o.PlacedMillis/1000), 2, o.PlacedMillis%1000*1e6)))
	dst = number(dst, 9, int64(protowire.EncodeBool(o.Paid)))
	return text(dst, 10, o.Note)
}

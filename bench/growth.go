package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"kafka-adapter/header"
)

type verbCost struct {
	verb string
	cost
}

// growth runs kafka-adapter alone on two sizes, ten times apart. By default the largest is 2 GB.
func (r *rig) growth() {
	for _, g := range []struct {
		work
		run func(count int) []verbCost
	}{
		{work{"Growth: 100 B", r.messages}, r.growBytes},
		{work{"Growth: Avro orders", r.orders}, r.growAvro},
		{work{"Growth: JSON orders", r.orders}, r.growWatch},
		{work{"Growth: X12", x12Orders.ordersIn(r.megabytes)}, r.growDocument(x12Orders)},
		{work{"Growth: copybook records", copybookOrders.ordersIn(r.megabytes)}, r.growDocument(copybookOrders)},
	} {
		if !r.only.MatchString(g.Name) {
			continue
		}
		small := g.Messages * 2 / 5
		once, tenfold := g.run(small), g.run(10*small)
		for i := range once {
			r.record(result{work{g.Name + ", " + once[i].verb, small}, 1, []row{{us, once[i].cost}}})
			r.record(result{work{g.Name + ", " + once[i].verb + ", tenfold", 10 * small}, 1, []row{{us, tenfold[i].cost}}})
		}
	}
}

func (r *rig) growBytes(count int) []verbCost {
	file, topic := r.path("growth"), r.topic(1)
	defer r.drop(topic)
	defer os.Remove(file)
	newPayloads(count, 100).writeFile(file, header.Lines)
	put := r.launch(nil, r.ours("put", "-TP", topic, "--format", "lines", "--file", file)...).wait(false)
	written := must(os.Open(file))
	defer written.Close()
	get := r.expect(checksum(written), r.ours("get", "-TP", topic, "-QTY", "S", "-LSN", "0", "--format", "lines")...)
	return []verbCost{{"PUT", put}, {"GET", get}}
}

func (r *rig) growAvro(count int) []verbCost {
	c := avroCodec()
	topic := r.typedOrders(count, c)
	defer r.drop(topic)
	var want uint32
	var line []byte
	for i := range count {
		line = newTypedOrder(i).appendLine(line[:0])
		want = crc32.Update(want, crc32.IEEETable, line)
	}
	return []verbCost{{"GET", r.expect(want, r.oursTyped("get", c, topic, "-QTY", "S", "-LSN", "0")...)}}
}

func (r *rig) growWatch(count int) []verbCost {
	orders := r.textOrders(jsonOrder, count)
	defer r.drop(orders)
	return []verbCost{{"watch", r.ourInvoicer(us, invoiceMap, orders, count).run()}}
}

// expect runs a command whose output is too large to keep, and must have this checksum.
func (r *rig) expect(want uint32, args ...string) cost {
	var got uint32
	spent := r.pipeFrom(func(pipe *os.File) { got = checksum(pipe) }, args...)
	if got != want {
		check(fmt.Errorf("the messages came back changed from %q", args))
	}
	return spent
}

func checksum(in io.Reader) uint32 {
	sum := crc32.NewIEEE()
	must(io.CopyBuffer(sum, struct{ io.Reader }{in}, make([]byte, 1<<20)))
	return sum.Sum32()
}

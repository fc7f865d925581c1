package main

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
)

// schemas times orders on their way from and to JSON lines.
func (r *rig) schemas() {
	for _, c := range []codec{avroCodec(), r.protobufCodec()} {
		if w := (work{"GET " + c.name + " orders", r.slowOrders}); r.only.MatchString(w.Name) {
			r.typedGet(w, c)
		}
		if w := (work{"PUT " + c.name + " orders", r.slowOrders}); r.only.MatchString(w.Name) {
			r.typedPut(w, c)
		}
	}
}

// register makes a schema the latest for a topic's values, and returns its id.
func (r *rig) register(topic string, schema sr.Schema) int {
	id, _, err := r.registry.RegisterSchema(topic+"-value", schema)
	return must(id, err)
}

// fillTyped is fill for datums in a schema, which encode appends.
func (r *rig) fillTyped(partitions, count int, schema sr.Schema, record func(prefix []byte, i int) *kgo.Record) string {
	prefix := slices.Clip(wirePrefix(r.register(r.name(), schema)))
	topic := r.fill(partitions, count, "none", func(i int) *kgo.Record { return record(prefix, i) })
	r.register(topic, schema)
	return topic
}

func (r *rig) typedOrders(count int, c codec) string {
	return r.fillTyped(1, count, c.schema, func(prefix []byte, i int) *kgo.Record {
		return &kgo.Record{Value: c.encode(prefix, newTypedOrder(i))}
	})
}

func (r *rig) oursTyped(verb string, c codec, topic string, args ...string) []string {
	return append(r.ours(verb, "--format", "lines", "-TP", topic, "-VHM", strings.ToLower(c.name), "-REGISTRY", r.registry.URL()), args...)
}

func (r *rig) typedGet(w work, c codec) {
	topic, size := r.typedOrders(w.Messages, c), 250*w.Messages
	defer r.drop(topic)
	var right uint32 // the checksum of the last output that passed, which spares parsing it again
	reader := func(name string, read func() (cost, []byte)) tool {
		return tool{name, func() cost {
			spent, output := read()
			if sum := checksum(bytes.NewReader(output)); sum != right || sum == 0 {
				check(eachOnce(w.Messages, bytes.Lines(output), func(line []byte) (int, bool) {
					o := parseTypedOrder(line)
					return o.ID, o == newTypedOrder(o.ID)
				}))
				if name == us {
					right = sum
				}
			}
			return spent
		}}
	}
	r.measure(w, r.runs,
		reader(us, func() (cost, []byte) {
			return r.capture(size, r.oursTyped("get", c, topic, "-QTY", "S", "-LSN", "0")...)
		}),
		reader("Bento", func() (cost, []byte) { return r.captureLines(size, w.Messages, r.bento("get", "TOPIC="+topic)...) }),
		reader("Python", func() (cost, []byte) { return r.capture(size, r.python("get", c, topic, strconv.Itoa(w.Messages))...) }))
}

func (r *rig) typedPut(w work, c codec) {
	lines, bentoLines := r.path("orders.jsonl"), r.path("bento.jsonl")
	for path, appendLine := range map[string]func(typedOrder, []byte) []byte{lines: typedOrder.appendLine, bentoLines: c.bentoLine} {
		var text []byte
		for i := range w.Messages {
			text = appendLine(newTypedOrder(i), text)
		}
		file := must(os.Create(path))
		must(file.Write(text))
		check(file.Sync()) // or the disk would still be busy with it during the first run
		check(file.Close())
	}
	writer := func(name string, args func(topic string) []string) tool {
		return tool{name, func() cost {
			topic := r.topic(1)
			defer r.drop(topic)
			r.register(topic, c.schema)
			spent := r.launch(nil, args(topic)...).wait(false)
			r.checkTyped(topic, w.Messages, c)
			return spent
		}}
	}
	r.measure(w, r.runs,
		writer(us, func(topic string) []string { return r.oursTyped("put", c, topic, "--file", lines) }),
		writer("Bento", func(topic string) []string { return r.bento("put", "TOPIC="+topic, "FILE="+bentoLines) }),
		writer("Python", func(topic string) []string { return r.python("put", c, topic, lines) }))
}

func (r *rig) checkTyped(topic string, count int, c codec) {
	registry := must(sr.NewClient(sr.URLs(r.registry.URL())))
	latest := must(registry.SchemaByVersion(r.ctx, topic+"-value", -1)) // Python registers a version of its own
	prefix, next := wirePrefix(latest.ID), -1
	check(eachOnce(count, r.values(topic, count), func(value []byte) (int, bool) {
		datum, prefixed := bytes.CutPrefix(value, prefix)
		next++
		if !prefixed || bytes.Equal(datum, c.encode(nil, newTypedOrder(next))) {
			return next, prefixed
		}
		id, normal := c.normalize(datum)
		return id, bytes.Equal(normal, c.encode(nil, newTypedOrder(id)))
	}))
}

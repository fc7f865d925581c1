package run_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/work"
)

const invoiceExample = "../../../examples/invoice/invoice.map.yaml"

var anOrder = []header.Message{{Value: []byte(`{"id":1,"customer":"C001","region":"emea","items":[{"price":19.99,"qty":3},{"price":0.1,"qty":1}]}`)}}

func open(t testing.TB, m *mapping.Map, err error) (*burst.Runner, error) {
	if err != nil {
		t.Fatal(err)
	}
	env := &card.Env{Watch: true}
	t.Cleanup(func() { _ = env.Close() })
	if err := burst.Prepare(m, env); err != nil {
		return nil, err
	}
	runner, err := burst.Open(kafkatest.Context(t), m, env)
	if err == nil {
		t.Cleanup(func() { _ = runner.Close() })
	}
	return runner, err
}

func (b *bench) watch(text string) (*burst.Runner, error) {
	m, err := mapping.Load(b.write("test.map.yaml", text), mapping.LoadOptions{Resources: b.resources})
	return open(b, m, err)
}

func TestConcurrentBurstsKeepApartAndAWatchAppends(t *testing.T) {
	b := offline(t)
	b.write("out.txt", "before\n")
	runner, err := b.watch(`
inputs:  [{name: m, kafka: "%from%", format: json}]
outputs: [{file: out.txt, format: text, rule: m.value * 2}, {when: m.value % 2 == 1, rule: FAIL("odd")}]`)
	b.exits(0, err)
	units := make([]*work.Unit, 8)
	var running sync.WaitGroup
	for i := range units {
		units[i] = &work.Unit{}
		running.Go(func() {
			for n := i * 100; n < i*100+100; n++ {
				if err := runner.Burst(t.Context(), units[i], []header.Message{{Value: fmt.Append(nil, n)}}, time.Time{}); (err != nil) != (n%2 == 1) {
					t.Errorf("%d gave %v", n, err)
				}
			}
		})
	}
	running.Wait()
	b.exits(0, work.Commit(t.Context(), units...))
	want := "before\n"
	for n := 0; n < 800; n += 2 {
		want += fmt.Sprintln(n * 2)
	}
	b.wantFile("out.txt", want)
}

func TestAWatchRefusesWhatItCannotKeepSafe(t *testing.T) {
	const get = `outputs: [{rule: 'GET("KAFKA", "%from% -GID other")'}]`
	for text, want := range map[string]string{
		"inputs: [{kafka: '%from% -GID g'}]\n" + get:                                            "add -SYNC",
		"inputs: [{kafka: '%from%', fetch: integral}]\n" + get:                                  "no end",
		"inputs: [{kafka: '%from%'}, {kafka: '%from% -GID g -OCS manual'}]\n" + get:             "cannot commit",
		"inputs: [{kafka: '%from%'}]\n" + `outputs: [{rule: 'PUT("KAFKA", "%to% -TID t", 1)'}]`: "put -TID on an output card",
	} {
		b := offline(t)
		_, err := b.watch(text)
		b.exits(56, err, want)
	}
}

func TestPassingThroughKeepsKeysHeadersAndTombstones(t *testing.T) {
	messages := []header.Message{
		{Topic: "source", Key: []byte("k"), Value: []byte("v\n"), Headers: []header.Field{{Key: []byte("h"), Value: []byte("1")}}},
		{Topic: "source", Key: []byte("gone")},
		{Topic: "source", Value: []byte{}},
	}
	for _, c := range []struct {
		commands string
		format   header.Format
	}{{"", header.Raw}, {"-LMM", header.Raw}, {"-HDR 3 -NULLS", header.Raw}, {"", header.JSON}} {
		b := newBench(t)
		options := commands.Options{Resources: b.resources}
		in, err := commands.ParseConsumer("%from% "+c.commands, options)
		b.exits(0, err)
		put, err := commands.ParseProducer("%to% "+c.commands, options)
		b.exits(0, err)
		m, err := mapping.Watch(in, put, program.Spec{}, c.format)
		runner, err := open(t, m, err)
		b.exits(0, err)
		var unit work.Unit
		for one := range slices.Chunk(messages, 1) {
			b.exits(0, runner.Burst(t.Context(), &unit, one, time.Time{}))
		}
		b.exits(0, unit.Commit(t.Context()))
		if got := describe(b.broker.ReadAll(t, b.out)); got != strings.Join([]string{"k=v\n h:1", "gone=<null>", "="}, "|") {
			t.Errorf("%v gave %q", c, got)
		}
	}
}

func BenchmarkInvoiceBurst(b *testing.B) {
	broker := kafkatest.Shared(b)
	m, err := mapping.Load(invoiceExample, mapping.LoadOptions{Resources: commands.Resources{"brokers": broker.Addr()}, Overrides: "-OAKAFKA1 '-TP " + broker.Topic(b, 1) + "'"})
	runner, err := open(b, m, err)
	if err != nil {
		b.Fatal(err)
	}
	var unit work.Unit
	b.ReportAllocs()
	for b.Loop() {
		if err := runner.Burst(b.Context(), &unit, anOrder, time.Time{}); err != nil {
			b.Fatal(err)
		}
		unit.Rollback()
	}
}

package work_test

import (
	"io"
	"runtime"
	"strings"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

// Connections, requests and batches do allocate, and so does kfake in this
// process, so the bound is a small fraction and not zero.
func TestGetAndPutDoNotAllocateForEachMessage(t *testing.T) {
	const messages = 300_000
	broker := kafkatest.Shared(t)
	text := "-SRV " + broker.Addr() + " -TP " + broker.Topic(t, 3)
	pool := write.NewPool(nil)
	defer pool.Close()

	producer, err := commands.ParseProducer(text+" -KEY k -H source=test -LM 50", commands.Options{})
	if err != nil {
		t.Fatal(err)
	}
	consumer, err := commands.ParseConsumer(text+" -QTY S -LSN 0 -HDR 3", commands.Options{})
	if err != nil {
		t.Fatal(err)
	}
	in := header.NewReader(strings.NewReader(strings.Repeat(strings.Repeat("x", 100)+"\n", messages)), header.Options{Format: header.Lines})
	out := header.NewWriter(io.Discard, header.Options{Layout: consumer.Layout})

	for _, verb := range []struct {
		name string
		run  func() (int64, error)
	}{
		{"PUT", func() (int64, error) { return pool.Put(kafkatest.Context(t), producer, in) }},
		{"GET", func() (int64, error) { return get.Run(kafkatest.Context(t), pool, consumer, out, get.Options{}) }},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		count, err := verb.run()
		runtime.ReadMemStats(&after)
		allocations := after.Mallocs - before.Mallocs
		t.Logf("%s: %d allocations for %d messages", verb.name, allocations, count)
		if err != nil || count != messages || allocations > messages/10 {
			t.Errorf("%s moved %d messages with %d allocations: %v", verb.name, count, allocations, err)
		}
	}
}

package run_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/run"
	"kafka-adapter/internal/test/kafkatest"
)

// BenchmarkFileOutput maps a topic of JSON to CSV, under burst scope and with offsets.
func BenchmarkFileOutput(b *testing.B) {
	const count = 500_000
	broker := kafkatest.Shared(b)
	topic, orders := broker.Topic(b, 4), make([]string, count)
	for i := range orders {
		orders[i] = fmt.Sprintf(`{"id":%d,"customer":"Harbour Freight Lines","sku":"PAL-80","quantity":%d,"amount":1247.50}`, i, i%100)
	}
	records := kafkatest.Records(topic, orders...)
	for i, record := range records {
		record.Partition = int32(i % 4)
	}
	broker.Produce(b, records...)
	for _, c := range [][2]string{{"plain", ""}, {"appended", "append: true,"}, {"rolled", "roll: {every: 1h, records: 100000},"}} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				path := filepath.Join(b.TempDir(), "map.yaml")
				text := "scope: burst\ninputs: [{kafka: '%from%', format: json}]\noutputs: [{file: out.csv, " + c[1] + " format: csv, rule: in1.value}]"
				from := fmt.Sprintf("-SRV %s -TP %s:* -GID %s -QTY S -LSN 0", broker.Addr(), topic, broker.Name(b))
				err := errors.Join(os.WriteFile(path, []byte(text), 0o600),
					run.All(b.Context(), []string{path}, run.Options{Resources: commands.Resources{"from": from}}))
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*count)/b.Elapsed().Seconds(), "messages/s")
		})
	}
}

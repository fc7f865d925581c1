package control_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/commands"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestMetricsShowBadAndStaleTables(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	dir, prices := t.TempDir(), broker.Topic(t, 1)
	path, file := filepath.Join(dir, "test.map.yaml"), filepath.Join(dir, "customers.csv")
	must(t, os.WriteFile(file, []byte("id,name\n1,Acme\n"), 0o600))
	must(t, os.WriteFile(path, []byte(`
inputs:
  - {kafka: "-SRV %srv% -TP %orders% -OCS never"}
  - {name: customers, file: customers.csv, format: csv, index: id, refresh: 20ms}
  - {name: prices, kafka: "-SRV %srv% -TP %prices%", format: json, index: $key, follow: true}
outputs: [{file: out.txt, rule: 1}]`), 0o600))
	m, err := launcher.LoadMap(path, "", commands.Resources{"srv": broker.Addr(), "orders": broker.Topic(t, 1), "prices": prices})
	must(t, err)
	s := serve(t, launch(t, launcher.Watch{Name: "w", Map: m}), "")
	s.awaitMetrics(map[string]float64{`ready{watch="w"}`: 1, `table_stale{table="customers",watch="w"}`: 0})

	must(t, os.Remove(file))
	broker.Produce(t, &kgo.Record{Topic: prices, Key: []byte("a"), Value: []byte("{")})
	s.awaitMetrics(map[string]float64{
		`table_stale{table="customers",watch="w"}`: 1, `table_bad_records{table="customers",watch="w"}`: 0,
		`table_stale{table="prices",watch="w"}`: 0, `table_bad_records{table="prices",watch="w"}`: 1, `ready{watch="w"}`: 1,
	})
	if age := s.metrics()[`table_age_seconds{table="customers",watch="w"}`]; age <= 0 || age > 3600 {
		t.Errorf("the table is %v s old", age)
	}
}

//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// BenchmarkOutbox compares a watch on a million rows with psql's SELECT and DELETE of them.
func BenchmarkOutbox(b *testing.B) {
	const rows = 1_000_000
	d := dbtest.New(b, dbtest.Postgres)
	fill := func() {
		d.Exec(b, "DROP TABLE IF EXISTS events, kafka_adapter_outboxes", "CREATE TABLE events (id bigint PRIMARY KEY, customer text, body text)",
			fmt.Sprintf("INSERT INTO events SELECT n, 'C' || n %% 1000, repeat('x', 80) FROM generate_series(1, %d) n", rows))
		d.Exec(b, "VACUUM ANALYZE events")
	}
	for range b.N {
		fill()
		began := time.Now()
		kafkatest.Output(b, d.Client("-At", "-o", os.DevNull, "-c", "SELECT * FROM events ORDER BY id", "-c", "DELETE FROM events"))
		bare := time.Since(began)

		fill()
		path := filepath.Join(b.TempDir(), "outbox.map.yaml")
		text := fmt.Sprintf(`
databases: {shop: {url: %q}}
inputs: [{name: event, database: shop, outbox: events, done: delete}]
outputs: [{kafka: -SRV $SRV -TP $OUT -TID $GROUP, format: json, key: event.value.customer, rule: event.value}]`, d.URL)
		must(b, os.WriteFile(path, []byte(rigOn(b, kafkatest.ForState(b), 1).expand(text)), 0o600))
		m, err := launcher.LoadMap(path, "", nil)
		must(b, err)
		began = time.Now()
		r := start(b, launcher.Watch{Name: "outbox", Map: m})
		r.awaitMessages(rows)
		b.ReportMetric(time.Since(began).Seconds(), "s/watch")
		b.ReportMetric(bare.Seconds(), "s/bare")
		r.stop()
	}
}

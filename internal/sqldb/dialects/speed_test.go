package dialects_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/test/dbtest"
)

const ordersDDL = "CREATE TABLE orders (id bigint PRIMARY KEY, customer varchar(40), amount decimal(10,2), placed timestamp, note text)"

// BenchmarkOrders writes b.N orders that start as JSON, 10,000 to a transaction. Use -benchtime 1000000x.
func BenchmarkOrders(b *testing.B) {
	const order = `{"id":%d,"customer":"customer-%[1]d","amount":%d.25,"placed":"2024-06-01T12:00:00Z","note":"leave it at the door"}`
	for _, kind := range []dbtest.Kind{dbtest.Postgres, dbtest.MariaDB, dbtest.SQLite} {
		for _, op := range []sqldb.Op{sqldb.Insert, sqldb.Upsert} {
			b.Run(fmt.Sprint(kind, "/", op), func(b *testing.B) {
				d := dbtest.New(b, kind)
				d.Exec(b, ordersDDL)
				orders := make([]string, b.N)
				for i := range orders {
					orders[i] = fmt.Sprintf(order, i, i%1000)
				}
				db := open(b, sqldb.Settings{URL: d.URL})
				b.ResetTimer()
				load(b, db, op, orders)
			})
		}
	}
}

// load makes the next batch while it writes one, as bursts and their committer do.
func load(b *testing.B, db *sqldb.DB, op sqldb.Op, orders []string) {
	target, err := db.Target(sqldb.TargetSpec{Table: "orders", Write: op})
	must(b, err)
	batches := make(chan *sqldb.Batch, 1)
	go func() {
		defer close(batches)
		var arena record.Arena
		var row []byte
		for chunk := range slices.Chunk(orders, 10_000) {
			batch := new(sqldb.Batch)
			for unit, source := range chunk {
				arena.Reset()
				order, err := json.Parse(&arena, source)
				if err == nil {
					row, err = target.Append(b.Context(), row[:0], order, false)
				}
				if err != nil {
					b.Error(err)
					return
				}
				batch.Add(unit, row)
			}
			batches <- batch
		}
	}()
	for batch := range batches {
		tx, err := db.Begin(b.Context(), sqldb.TxOptions{})
		must(b, err)
		if refusals, err := tx.Write(b.Context(), batch); err != nil || len(refusals) > 0 {
			b.Fatal(refusals, err)
		}
		must(b, tx.Commit(b.Context()))
	}
}

// BenchmarkPsqlCopy is the yardstick: the same orders, already in COPY's text.
func BenchmarkPsqlCopy(b *testing.B) {
	d := dbtest.New(b, dbtest.Postgres)
	d.Exec(b, ordersDDL)
	var text bytes.Buffer
	for i := range b.N {
		fmt.Fprintf(&text, "%d\tcustomer-%[1]d\t%d.25\t2024-06-01 12:00:00\tleave it at the door\n", i, i%1000)
	}
	psql := d.Client("--command", `\copy orders FROM pstdin`)
	psql.Stdin = &text
	b.ResetTimer()
	must(b, psql.Run())
}

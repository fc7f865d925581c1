package database

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/dialects"
	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/work"
)

func TestTheOffsetsTableKeepsFormat1(t *testing.T) {
	golden := map[rowKey]position{
		{"folder 7f3a", folderRow}: {version: 4, next: work.Position{Epoch: -1}, files: []string{"a1", "b2"}},
		{"group store on c1", work.Partition{Topic: "orders", Index: 2}}: {
			version: 9, topicID: "q5tV1n0eTQmX0dQ2d1Zs8A", next: work.Position{Offset: 42, Epoch: 3},
			asides: map[int64]verdict{40: {Code: fault.BadOutput, Reason: "no such customer"}},
		},
	}
	text, err := os.ReadFile("testdata/offsets-1.sql")
	must(t, err)
	if !strings.HasPrefix(string(text), offsetsDefinition(sqldb.SQLite)+";") {
		t.Error("the table's definition has changed")
	}
	db := dbtest.New(t, dbtest.SQLite)
	db.Exec(t, strings.Split(strings.TrimSuffix(string(text), ";\n"), ";\n")...)
	const all = "SELECT * FROM kafka_adapter_offsets ORDER BY reader"
	before := db.Rows(t, all)

	handle, err := dialects.Open(sqldb.Settings{URL: db.URL})
	must(t, err)
	defer handle.Close()
	table, err := newOffsetsTable(handle)
	must(t, err)
	tx, err := handle.Begin(t.Context(), sqldb.TxOptions{})
	must(t, err)
	defer tx.Rollback()
	for key, want := range golden {
		got, _, err := table.take(t.Context(), tx, key)
		must(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%v reads as %+v", key, got)
		}
		if err := table.put(t.Context(), tx, key, want); !errors.Is(err, errFenced) {
			t.Errorf("a write with a stale version gave %v", err)
		}
		want.version++
		must(t, table.put(t.Context(), tx, key, want))
	}
	must(t, tx.Commit(t.Context()))
	db.Exec(t, "UPDATE kafka_adapter_offsets SET version = version - 1")
	if after := db.Rows(t, all); !slices.Equal(after, before) {
		t.Errorf("the rows are written as %q", after)
	}

	db.Exec(t, "UPDATE kafka_adapter_offsets SET format = 2")
	later, err := handle.Begin(t.Context(), sqldb.TxOptions{})
	must(t, err)
	defer later.Rollback()
	if _, _, err := table.take(t.Context(), later, rowKey{"folder 7f3a", folderRow}); fault.Classify(err) != fault.NeedsPerson {
		t.Errorf("a later format gave %v", err)
	}
}

func TestThePositionOfAnotherTopicOfTheSameNameDoesNotCount(t *testing.T) {
	p := work.Partition{Topic: "orders"}
	for id, want := range map[string]string{"old": "starts at 7", "new": "left to the input", "": "needs a person"} {
		c := claim{
			Gain: work.Gain{Partitions: []work.Partition{p}, TopicIDs: map[string]string{"orders": id}, HowToMove: func(work.Offsets) string { return "" }},
			rows: map[work.Partition]position{p: {topicID: "old", next: work.Position{Offset: 7}}},
			log:  slog.New(slog.DiscardHandler),
		}
		_, starts, err := c.settle(false)
		got := fmt.Sprint("starts at ", starts[p].Offset)
		if fault.Classify(err) == fault.NeedsPerson {
			got = "needs a person"
		} else if len(starts) == 0 {
			got = "left to the input"
		}
		if got != want {
			t.Errorf("with the id %q: %s, want %s", id, got, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

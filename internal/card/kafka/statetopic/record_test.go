package statetopic

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/work"
)

func TestVersion1IsWrittenAndRead(t *testing.T) {
	golden, err := os.ReadFile("testdata/records-1.tsv")
	if err != nil {
		t.Fatal(err)
	}
	p := work.Partition{Topic: "orders", Index: 2}
	bookmark := feed.Bookmark{Position: work.Position{Offset: 41, Epoch: 3}, Topic: cluster.TopicID{15: 1}, Group: "billing"}
	var written bytes.Buffer
	for _, r := range []register.Record{positionRecord(p, bookmark), noteRecord("outbox/.invoices.csv.roll.note")} {
		fmt.Fprintf(&written, "%s\t%s\n", r.Key, r.Value)
	}
	if !bytes.Equal(written.Bytes(), golden) {
		t.Errorf("wrote:\n%s", &written)
	}
	r := &reading{positions: feed.Bookmarks{}, notes: map[string]bool{}}
	for line := range bytes.Lines(golden) {
		key, value, _ := bytes.Cut(line, []byte("\t"))
		if own, err := r.loadOwn(key, value); !own || err != nil {
			t.Errorf("%s: own %t, %v", key, own, err)
		}
	}
	if r.positions[p] != bookmark || !r.notes[".invoices.csv.roll.note"] {
		t.Errorf("read %v and %v", r.positions, r.notes)
	}
	if _, err := r.loadOwn([]byte("position:orders:2"), []byte(`{"version":2}`)); err == nil {
		t.Error("a later version was taken")
	}
}

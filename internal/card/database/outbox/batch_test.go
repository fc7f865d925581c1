package outbox

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"kafka-adapter/internal/format/record"
)

func golden(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.TrimSpace(data)
}

func TestTheStoredFormsStayAsTheyAre(t *testing.T) {
	b := batch{Version: formatVersion, Number: 7, Sent: 120}
	for _, id := range []string{"-2", "-1", "0", "1", "5", `a"b`} {
		b.add(id, true)
	}
	want := golden(t, "batch1.json")
	if got := b.encode(); !bytes.Equal(got, want) {
		t.Errorf("a batch is written as %s", got)
	}
	read, err := parseBatch(want)
	if err != nil || read.Number != 7 || read.Sent != 120 || !maps.Equal(read.members(), b.members()) {
		t.Errorf("it is read as %+v, %v", read, err)
	}
	if got := counterDDL(counterTable) + "\n" + insertion(counterTable, "'events'", "'shop.rows'", 6); got != string(golden(t, "counter1.sql")) {
		t.Errorf("the counter is made by\n%s", got)
	}
	if _, err := parseBatch([]byte(`{"version":2}`)); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later version gave %v", err)
	}
}

func TestABatchHoldsExactlyItsIDs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		b, want := batch{Version: formatVersion, Number: 1, Sent: 1000}, map[string]bool{}
		whole, id := random.IntN(2) == 0, random.Int64N(100)-50
		for range random.IntN(300) {
			id += 1 + random.Int64N(3)/2
			b.add(strconv.FormatInt(id, 10), whole)
			want[strconv.FormatInt(id, 10)] = true
		}
		read, err := parseBatch(b.encode())
		if err != nil || !maps.Equal(read.members(), want) || read.count() != int64(len(want)) {
			t.Fatalf("%s: %v", b.encode(), err)
		}
	}
}

// longIDs is rows without end.
type longIDs struct{ count int }

func (l *longIDs) Next() (record.Value, error) {
	l.count++
	return record.NewObject([]record.Field{{Name: "id", Value: record.NewText(strings.Repeat("<", 30) + strconv.Itoa(l.count))}}), nil
}

func TestTheIDsOfAFullWindowFitOneKafkaMessage(t *testing.T) {
	var w Window
	w.Reset("events", "id", 0)
	if full, err := w.Fill(new(longIDs)); !full || err != nil {
		t.Fatal(full, err)
	}
	var b batch
	for _, r := range w.between(0, w.End()) {
		b.add(r.id(), false)
	}
	if size := len(b.encode()); size > 900_000 || w.End() < 1000 {
		t.Errorf("%d rows take %d bytes", w.End(), size)
	}
}

func FuzzParseBatch(f *testing.F) {
	f.Add(golden(f, "batch1.json"))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := parseBatch(data)
		if err != nil || data == nil {
			return
		}
		if again, err := parseBatch(b.encode()); err != nil || again.count() != b.count() {
			t.Errorf("%s is read back as %+v, %v", b.encode(), again, err)
		}
	})
}

package state

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func atNoon() time.Time { return noon }

// commit commits units as a keeper would, and returns what it would store.
func commit(t testing.TB, s *Store, during func(), units ...*work.Unit) []Record {
	t.Helper()
	batch := new(work.Batch)
	for _, u := range units {
		s.For(u).Join(batch)
	}
	if during != nil {
		during()
	}
	records := s.Records()
	s.Stored()
	for _, u := range units {
		u.Rollback() // changes nothing by now
	}
	return records
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func everyType(t *testing.T) record.Value {
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	field := func(name string, v record.Value) record.Field { return record.Field{Name: name, Value: v} }
	return record.NewList([]record.Value{
		{}, record.NewBool(true), record.NewSpelled("1.50"), record.NewSpelled("123456789012345678901234567890"), record.NewText("é"),
		record.NewUntyped("007"), record.NewDoubtful("1.234"), record.NewBinary("\xff\x00"),
		record.NewTime(noon.In(berlin)), record.NewTime(noon.In(time.FixedZone("", 19800))), record.NewDuration(90 * time.Minute),
		record.NewObject([]record.Field{field("$type", record.NewText("date")), field("a", record.NewInt(1))}),
		record.NewRow([]record.Field{field("Id", record.NewUntyped("1"))}),
		record.NewOrdered([]record.Field{field("b", record.NewUntyped("x").AsElement().AsLone())},
			[]record.Field{field("#text", record.NewUntyped("t")), field("b", record.NewInt(0))}),
	})
}

func TestVersion1IsWrittenAndRead(t *testing.T) {
	s, u := New(atNoon), new(work.Unit)
	c := s.For(u)
	_, err := c.Duplicate("A-1", 30*24*time.Hour)
	must(t, err)
	for range 41 {
		_, err = c.Next("invoice")
		must(t, err)
	}
	must(t, c.Remember("acme", record.NewSpelled("10.50"), time.Hour))
	must(t, c.Remember("types", everyType(t), 0))
	must(t, c.Remember("gone", record.Value{}, 0))
	var got bytes.Buffer
	for _, r := range commit(t, s, func() { s.Control("US:THEM", 100, 999) }, u) {
		fmt.Fprintf(&got, "%s\t%s\n", r.Key, r.Value)
	}
	golden, err := os.ReadFile("testdata/state-1.tsv")
	if err != nil || got.String() != string(golden) {
		t.Fatalf("%v, wrote:\n%s", err, &got)
	}

	s = New(atNoon)
	must(t, s.Load([]byte("remembered:gone"), []byte(`{ "value": 1, "version": 1 }`)))
	for line := range bytes.Lines(golden) {
		key, value, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte("\t"))
		if len(value) == 0 {
			value = nil
		}
		must(t, s.Load(key, value))
	}
	c = s.For(u)
	duplicate, _ := c.Duplicate("A-1", time.Hour)
	next, _ := c.Next("invoice")
	if number := s.Control("US:THEM", 100, 999); !duplicate || next != 42 || number != 101 || s.Len() != 5 {
		t.Errorf("duplicate %t, next %d, control number %d, %d entries", duplicate, next, number, s.Len())
	}
	recalled, err := c.Recall(nil, "types")
	must(t, err)
	again, err := encodeValue(recalled)
	must(t, err)
	if want, _ := encodeValue(everyType(t)); !bytes.Equal(again, want) {
		t.Errorf("recalled %s", again)
	}
}

func TestBadRecordsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"invoice", `{"version":1,"last":1}`, "its key has none of seen, counter"},
		{"counter:a", `41`, "not the JSON"},
		{"counter:a", `{"last":41}`, `lacks "version"`},
		{"counter:a", `{"version":2,"last":41}`, "later release"},
		{"counter:a", `{"version":1,"last":-1}`, `needs "last"`},
		{"seen:a", `{"version":1,"until":"soon"}`, "not the JSON"},
		{"remembered:a", `{"version":1}`, `lacks "value"`},
		{"remembered:a", `{"version":1,"value":{"$type":"money"}}`, "unknown type"},
	} {
		err := New(atNoon).Load([]byte(c[0]), []byte(c[1]))
		if err == nil || !strings.Contains(err.Error(), c[2]) || fault.Classify(err) != fault.NeedsPerson {
			t.Errorf("%s %s: %v", c[0], c[1], err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("remembered:a", `{"version":1,"value":{"$type":"element","value":{"a":1},"order":["a",0]}}`)
	f.Add("seen:a", `{"version":1,"until":"2026-01-01T00:00:00.000Z"}`)
	f.Fuzz(func(t *testing.T, key, value string) {
		s := New(atNoon)
		if s.Load([]byte(key), []byte(value)) == nil {
			_, err := s.For(new(work.Unit)).Recall(nil, strings.TrimPrefix(key, "remembered:"))
			must(t, err)
		}
	})
}

package state

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

func TestATableActsAsAMap(t *testing.T) {
	random, model := rand.New(rand.NewPCG(1, 0)), map[string]string{}
	entries := table{memory: new(offHeap)}
	defer entries.memory.freeAll()
	for step := range 200_000 {
		key := strconv.Itoa(random.IntN(8000))
		if got := entries.get(key, hashOf(key)); string(got.data) != model[key] || got.exists() != (model[key] != "") {
			t.Fatalf("step %d: %s has %q, not %q", step, key, got.data, model[key])
		}
		// Spells of filling and of emptying take turns.
		if random.IntN(10) < 1+step/50_000%2*8 {
			entries.set(key, hashOf(key), entry{})
			delete(model, key)
			continue
		}
		model[key] = strings.Repeat("x", random.IntN(200)) + strconv.Itoa(step)
		entries.set(key, hashOf(key), entry{data: []byte(model[key]), until: forever})
	}
	if entries.len() != len(model) {
		t.Errorf("%d entries, not %d", entries.len(), len(model))
	}
}

func TestExpiredEntriesGetTombstonesAndLeave(t *testing.T) {
	now := noon
	s, u := New(func() time.Time { return now }), new(work.Unit)
	see := func(id string) bool {
		duplicate, err := s.For(u).Duplicate(id, time.Hour)
		must(t, err)
		return duplicate
	}
	for i := range 1000 {
		see(strconv.Itoa(i))
	}
	must(t, s.For(u).Remember("brief", record.NewInt(1), time.Minute))
	must(t, s.For(u).Remember("lasting", record.NewInt(2), 0))
	commit(t, s, nil, u)
	now = now.Add(59 * time.Minute)
	if v, _ := s.For(u).Recall(nil, "brief"); !see("7") || !v.IsNil() {
		t.Error("an entry has not lasted as long as it should")
	}
	now = now.Add(time.Minute)
	if see("7") {
		t.Error("an id has outlasted its time")
	}
	s.For(u).Join(new(work.Batch))
	s.Records() // for a commit that fails
	now = now.Add(time.Second)
	tombstones := 0
	for _, r := range commit(t, s, nil, u) {
		if r.Value == nil && string(r.Key) != "seen:7" {
			tombstones++
		}
	}
	if tombstones != 1000 || s.Len() != 2 || !see("7") {
		t.Errorf("%d tombstones, and %d entries left", tombstones, s.Len())
	}
}

func TestOnlyUnitsThatReadDroppedChangesAreStale(t *testing.T) {
	s := New(atNoon)
	var first, dropped, reader, other work.Unit
	next := func(u *work.Unit, name string) int64 {
		n, err := s.For(u).Next(name)
		must(t, err)
		return n
	}
	next(&first, "a")
	next(&dropped, "a")
	next(&reader, "a")
	next(&other, "b")
	dropped.Rollback()
	if !Of(&reader).Stale() || Of(&other).Stale() || Of(&first).Stale() {
		t.Error("the wrong units are stale")
	}
	reader.Rollback()
	if n := next(&reader, "a"); n != 2 {
		t.Errorf("the number after a rollback is %d", n)
	}
	if got := fmt.Sprintf("%s", commit(t, s, nil, &first, &other)); got != `[{counter:a {"version":1,"last":1}} {counter:b {"version":1,"last":1}}]` {
		t.Errorf("a prefix stores %s", got)
	}
}

func TestControlNumbersFollowTheCommitAndStartAgain(t *testing.T) {
	s, u := New(atNoon), new(work.Unit)
	var numbers []int64
	take := func() { numbers = append(numbers, s.Control("a", 7, 9), s.Control("a", 7, 9)) }
	s.For(u).Join(new(work.Batch))
	take() // in a commit that fails
	commit(t, s, take, u)
	commit(t, s, take, u)
	if got := fmt.Sprint(numbers); got != "[7 8 7 8 9 7]" {
		t.Errorf("the numbers are %s", got)
	}
}

func TestARangeThatComesBackGoesOnWhereItWasLeft(t *testing.T) {
	s, u := New(atNoon), new(work.Unit)
	var numbers []int64
	for _, first := range []int64{1, 1, 100, 200, 1, 100, 1, 200} {
		commit(t, s, func() { numbers = append(numbers, s.Control("a", first, first+50)) }, u)
	}
	if got := fmt.Sprint(numbers); got != "[1 2 100 200 3 101 4 201]" {
		t.Errorf("the numbers are %s", got)
	}
}

func residentMegabytes(b *testing.B) float64 {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		b.Skip("it needs Linux")
	}
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	kibibytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	must(b, err)
	return kibibytes * 1024 / 1e6
}

// BenchmarkExpiredIDs reports the memory that is still taken once ten million ids have expired.
func BenchmarkExpiredIDs(b *testing.B) {
	const count = 10_000_000
	for b.Loop() {
		now := noon
		s := New(func() time.Time { return now })
		stored := new(recordEncoder).encode(nameOf(seen, "3f2b8c1e-7a4d-4e9b-b6c5-000000000000"), entry{until: s.expiry(time.Hour)})
		for i := range int64(count) {
			key := strconv.AppendInt(stored.Key[:len(stored.Key)-8], count+i, 10)
			if err := s.Load(key, stored.Value); err != nil {
				b.Fatal(err)
			}
		}
		for now = now.Add(time.Hour); s.Len() > 0; {
			commit(b, s, nil, new(work.Unit))
		}
		b.ReportMetric(residentMegabytes(b), "MB-expired")
		runtime.KeepAlive(s)
	}
}

func TestAChangedLifetimeAppliesToStoredIDs(t *testing.T) {
	const stored = `{"version":1,"until":"2026-01-01T02:00:00.000Z","for_ms":7200000}`
	seenAt := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	s, u := New(func() time.Time { return seenAt }), new(work.Unit)
	s.KeepIDsFor(2 * time.Hour)
	_, err := s.For(u).Duplicate("a", 2*time.Hour)
	must(t, err)
	s.For(u).Join(new(work.Batch))
	if got := string(s.Records()[0].Value); got != stored {
		t.Fatalf("the record is %s", got)
	}
	for _, c := range []struct {
		lifetime, later time.Duration
		want            bool
	}{{time.Hour, 59 * time.Minute, true}, {time.Hour, 61 * time.Minute, false}, {5 * time.Hour, 4 * time.Hour, true}, {0, 119 * time.Minute, true}} {
		for _, value := range []string{stored, " " + stored} {
			s := New(func() time.Time { return seenAt.Add(c.later) })
			s.KeepIDsFor(c.lifetime)
			must(t, s.Load([]byte("seen:a"), []byte(value)))
			if got, _ := s.For(new(work.Unit)).Duplicate("a", c.lifetime); got != c.want {
				t.Errorf("for %s, after %s: duplicate is %v", c.lifetime, c.later, got)
			}
		}
	}
}

package check

import (
	"maps"
	"testing"

	"kafka-adapter/internal/test/chaos/journal"
	"kafka-adapter/internal/test/chaos/message"
)

type counts = map[Kind]int64

var base = message.First(0)

// records returns the first writer's messages with these numbers, in one partition.
func records(numbers ...int) (list []Record) {
	for offset, n := range numbers {
		list = append(list, Record{ID: base + message.ID(n), Offset: int64(offset)})
	}
	return list
}

// in returns records for another partition.
func in(partition int32, numbers ...int) []Record {
	list := records(numbers...)
	for i := range list {
		list[i].Partition = partition
	}
	return list
}

func put(first int, stored, notStored, unknown int64) journal.Put {
	return journal.Put{First: base + message.ID(first), Stored: stored, NotStored: notStored, Unknown: unknown}
}

func expect(t *testing.T, f Findings, want counts) {
	t.Helper()
	got := counts{}
	for kind, finding := range f {
		got[kind] = finding.Count
	}
	if !maps.Equal(got, want) {
		t.Errorf("want %v, got\n%v", want, f)
	}
}

func TestWrites(t *testing.T) {
	type puts = []journal.Put
	other := message.First(1)
	for name, c := range map[string]struct {
		puts          puts
		topic         []Record
		transactional bool
		want          counts
	}{
		"all as reported":      {puts: puts{put(0, 2, 0, 0), put(2, 1, 1, 0)}, topic: records(0, 1, 2)},
		"unknown and absent":   {puts: puts{put(0, 1, 0, 2)}, topic: records(0)},
		"unknown and present":  {puts: puts{put(0, 1, 0, 2)}, topic: records(0, 1, 2)},
		"unknown and late":     {puts: puts{put(0, 0, 0, 2), put(2, 1, 0, 0)}, topic: records(2, 0, 1)},
		"writers interleave":   {puts: puts{put(0, 1, 0, 0), {First: other, Stored: 1}}, topic: []Record{{ID: other}, {ID: base}}},
		"partitions differ":    {puts: puts{put(0, 2, 0, 0)}, topic: []Record{{ID: base + 1}, {ID: base, Partition: 1}}},
		"lost":                 {puts: puts{put(0, 3, 0, 0)}, topic: records(1), want: counts{Lost: 2}},
		"denied":               {puts: puts{put(0, 1, 2, 0)}, topic: records(0, 1), want: counts{Denied: 1}},
		"doubled":              {puts: puts{put(0, 2, 0, 0)}, topic: records(0, 1, 0, 1), want: counts{Duplicated: 2}},
		"unknown and doubled":  {puts: puts{put(0, 0, 0, 1)}, topic: records(0, 0), want: counts{Duplicated: 1}},
		"a double hides none":  {puts: puts{put(0, 2, 0, 0)}, topic: records(0, 0), want: counts{Duplicated: 1, Lost: 1}},
		"swapped":              {puts: puts{put(0, 1, 0, 0), put(1, 1, 0, 0)}, topic: records(1, 0), want: counts{Reordered: 1}},
		"unknown and swapped":  {puts: puts{put(0, 0, 0, 2)}, topic: records(1, 0), want: counts{Reordered: 1}},
		"a hole in a key":      {puts: puts{put(0, 1, message.Keys, 0)}, topic: records(message.Keys), want: counts{Reordered: 1}},
		"never sent":           {puts: puts{put(0, 1, 0, 0)}, topic: append(records(0, 1), Record{ID: message.Garbled}), want: counts{Garbled: 2}},
		"in doubt, either way": {puts: puts{put(0, 0, 0, 2), put(2, 0, 0, 2)}, topic: records(2, 3), transactional: true},
		"torn":                 {puts: puts{put(0, 0, 0, 2)}, topic: records(0), transactional: true, want: counts{Torn: 1}},
		"aborted and visible":  {puts: puts{put(0, 0, 2, 0)}, topic: records(0, 1), transactional: true, want: counts{Denied: 2}},
		"a late transaction":   {puts: puts{put(0, 0, 0, 1), put(1, 1, 0, 0)}, topic: records(1, 0), transactional: true, want: counts{Reordered: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := Findings{}
			f.Writes(c.puts, c.topic, c.transactional)
			expect(t, f, c.want)
		})
	}
}

// The first two inputs share a key, against the order of their ids. Number 9 was aborted.
func input() *SharedTopic {
	return NewSharedTopic(records(message.Keys, 0, 1), records(message.Keys, 9, 0, 1))
}

// Key 0 starts in partition 0 and may move to partition 1, where key 1 is.
func TestWritesToATopicThatGrows(t *testing.T) {
	const k = message.Keys
	first := put(0, 1, k-1, 0)
	for name, c := range map[string]struct {
		puts  []journal.Put
		later []Record
		want  counts
	}{
		"a moved key behind another":    {puts: []journal.Put{put(k, 2, 0, 0)}, later: in(1, k+1, k)},
		"a key that stayed behind one":  {puts: []journal.Put{put(k, 2, 0, 0)}, later: in(0, k+1, k), want: counts{Reordered: 1}},
		"a moved key behind itself":     {puts: []journal.Put{put(k, 2, k-1, 0)}, later: in(1, 2*k, k), want: counts{Reordered: 1}},
		"a moved key behind a next PUT": {puts: []journal.Put{put(k, 1, 0, 0), put(k+1, 1, 0, 0)}, later: in(1, k+1, k), want: counts{Reordered: 1}},
		"a moved key past a failure":    {puts: []journal.Put{put(k, 1, k, 0)}, later: in(1, 2*k)},
		"a key that stayed past one":    {puts: []journal.Put{put(k, 1, k, 0)}, later: in(0, 2*k), want: counts{Reordered: 1}},
		"a key where it never belonged": {puts: []journal.Put{put(k, 1, 0, 0)}, later: []Record{{ID: base + k, Partition: 1, Stray: true}}, want: counts{Misplaced: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := Findings{}
			f.Writes(append([]journal.Put{first}, c.puts...), append(records(0), c.later...), false)
			expect(t, f, c.want)
		})
	}
}

func TestAKeyThatMovedInTheInputKeepsEachPartitionsOrder(t *testing.T) {
	const k = message.Keys
	grown := append(in(0, 0, k), in(1, 2*k, 3*k)...)
	for _, c := range []struct {
		output []Record
		want   counts
	}{
		{output: records(2*k, 0, 3*k, k)},
		{output: records(k, 2*k, 0, 3*k), want: counts{Reordered: 1}},
	} {
		f := Findings{}
		f.ExactlyOnce(NewSharedTopic(grown, grown), Outlet{Name: "output", Records: c.output})
		expect(t, f, c.want)
	}
}

func TestAtLeastOnce(t *testing.T) {
	for name, c := range map[string]struct {
		delivered []Record
		repeats   int
		want      counts
	}{
		"repeats are allowed": {delivered: records(1, message.Keys, 0, 1), repeats: 1},
		"skipped":             {delivered: records(1, 1, 0), repeats: 1, want: counts{Skipped: 1}},
		"aborted":             {delivered: records(message.Keys, 9, 0, 1), want: counts{AbortedRead: 1}},
		"invented":            {delivered: records(message.Keys, 8, 0, 1), want: counts{Garbled: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			var ids []message.ID
			for _, r := range c.delivered {
				ids = append(ids, r.ID)
			}
			f := Findings{}
			if repeats := f.AtLeastOnce(input(), ids); repeats != c.repeats {
				t.Errorf("%d repeats, want %d", repeats, c.repeats)
			}
			expect(t, f, c.want)
		})
	}
}

func TestExactlyOnce(t *testing.T) {
	bad := func(id message.ID) bool { return id == base+1 }
	good := func(id message.ID) bool { return !bad(id) }
	for name, c := range map[string]struct {
		output, failed []Record
		want           counts
	}{
		"each once":      {output: records(message.Keys, 0), failed: records(1)},
		"lost":           {output: records(0), want: counts{Lost: 2}},
		"doubled":        {output: records(message.Keys, 0, 0), failed: records(1), want: counts{Duplicated: 1}},
		"in both":        {output: records(message.Keys, 0), failed: records(1, 0), want: counts{Duplicated: 1}},
		"good set aside": {output: records(message.Keys), failed: records(0, 1), want: counts{Misrouted: 1}},
		"bad let by":     {output: records(message.Keys, 0, 1), want: counts{Misrouted: 1}},
		"key swapped":    {output: records(0, message.Keys), failed: records(1), want: counts{Reordered: 1}},
		"key spread":     {output: append(records(message.Keys), Record{ID: base, Partition: 1, Stray: true}), failed: records(1), want: counts{Misplaced: 1}},
		"output grown":   {output: append(records(0), in(1, message.Keys)...), failed: records(1)},
		"aborted":        {output: records(message.Keys, 9, 0), failed: records(1), want: counts{AbortedRead: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := Findings{}
			f.ExactlyOnce(input(), Outlet{"output", c.output, good}, Outlet{"failed", c.failed, bad})
			expect(t, f, c.want)
		})
	}
}

func TestAnInputWithADoubleProvesNothing(t *testing.T) {
	if whole := input(); !whole.Sound() || whole.Aborted() != 1 {
		t.Errorf("sound: %v, aborted: %d", whole.Sound(), whole.Aborted())
	}
	if NewSharedTopic(records(1, 1), nil).Sound() || NewSharedTopic([]Record{{ID: message.Garbled}}, nil).Sound() {
		t.Error("a broken input passes for sound")
	}
}

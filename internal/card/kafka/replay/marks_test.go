package replay

import (
	_ "embed"
	"slices"
	"testing"

	"kafka-adapter/header"
)

//go:embed testdata/marks1.txt
var storedNote string

func TestStoredMarksAreReadAndWrittenAsEver(t *testing.T) {
	ms, err := parseMarks(storedNote)
	if err != nil {
		t.Fatal(err)
	}
	for m, want := range map[*header.Message]State{
		{Offset: 41, Timestamp: 1700000000000}: Replayed,
		{Offset: 45, Timestamp: 1700000000020}: Unsure,
		{Offset: 46, Timestamp: 1700000000020}: Replayed,
		{Offset: 41, Timestamp: 1800000000000}: Waiting, // in a topic that was created again
	} {
		if got := ms.state(m); got != want {
			t.Errorf("%d@%d is %s; want %s", m.Offset, m.Timestamp, got, want)
		}
	}
	if got := ms.note(ms[0]); got != storedNote {
		t.Errorf("it writes %q", got)
	}
	for _, note := range []string{"kafka-adapter-replayed/2 41@1", "kafka-adapter-replayed/1 41"} {
		if _, err := parseMarks(note); err == nil {
			t.Errorf("%q was accepted", note)
		}
	}
}

func TestANoteKeepsAllThatAListingSearches(t *testing.T) {
	message := func(i int64) *header.Message { return &header.Message{Offset: 1e15 + i, Timestamp: 1700000000000} }
	var ms marks
	add := func(i int64) {
		k := markOf(message(i), inBulk)
		note := ms.with(k).note(k)
		var err error
		if ms, err = parseMarks(note); err != nil || len(note) > maxNote || ms.state(message(i)) != Replayed {
			t.Fatalf("a note of %d bytes, with mark %d or without: %v", len(note), i, err)
		}
	}
	for i := range int64(300) {
		add(i)
		add(i / 2) // an old message must not push out a newer one
		if oldest := max(i-searched, 0); ms.state(message(oldest)) != Replayed {
			t.Fatalf("after %d marks, %d is forgotten", i, oldest)
		}
	}
}

func FuzzMarks(f *testing.F) {
	f.Add(storedNote)
	f.Fuzz(func(t *testing.T, note string) {
		ms, err := parseMarks(note)
		if err != nil || len(note) > maxNote {
			return
		}
		if again, err := parseMarks(ms.note(mark{})); err != nil || !slices.Equal(again, ms) {
			t.Fatalf("%v was read back as %v: %v", ms, again, err)
		}
	})
}

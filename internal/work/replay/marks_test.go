package replay

import (
	"testing"

	"kafka-adapter/header"
)

func TestStoredMarksAreReadAndWrittenAsEver(t *testing.T) {
	const stored = "kafka-adapter-replayed/1 41@1700000000000 45@1700000000020?"
	ms, err := parseMarks(stored)
	if err != nil {
		t.Fatal(err)
	}
	unsure := &header.Message{Offset: 45, Timestamp: 1700000000020}
	for want, m := range map[State]*header.Message{
		Replayed: {Offset: 41, Timestamp: 1700000000000},
		Unsure:   unsure,
		Waiting:  {Offset: 41, Timestamp: 1800000000000}, // in a topic that was created again
	} {
		if got := ms.state(m); got != want {
			t.Errorf("%s is %s; want %s", markOf(m), got, want)
		}
	}
	if got := ms.noteWith(unsure, Unsure); got != stored {
		t.Errorf("it writes %q", got)
	}
	if _, err := parseMarks("kafka-adapter-replayed/2 41"); err == nil {
		t.Error("a later version was accepted")
	}
}

func TestANoteKeepsAllThatAListingSearches(t *testing.T) {
	message := func(i int64) *header.Message { return &header.Message{Offset: 1e15 + i, Timestamp: 1700000000000} }
	var ms marks
	for i := range int64(300) {
		note := ms.noteWith(message(i), Replayed)
		var err error
		if ms, err = parseMarks(note); err != nil || len(note) > maxNote {
			t.Fatalf("a note of %d bytes: %v", len(note), err)
		}
		if oldest := message(max(i-searched, 0)); ms.state(oldest) != Replayed {
			t.Fatalf("after %d marks, %s is forgotten", i, markOf(oldest))
		}
	}
}

package replay

import (
	_ "embed"
	"maps"
	"strings"
	"testing"

	"kafka-adapter/header"
)

var (
	//go:embed testdata/marks1.txt
	storedNote string
	// Each line is a record's key and value.
	//go:embed testdata/marks2.txt
	storedRecords string

	storedMarks = marks{{0, 41, 1700000000000}: Replayed, {0, 45, 1700000000020}: Unsure, {0, 46, 1700000000020}: Replayed}
)

func TestMarksOfVersion1AreRead(t *testing.T) {
	ms := marks{}
	if err := ms.addNote(0, storedNote); err != nil || !maps.Equal(ms, storedMarks) {
		t.Errorf("it reads %v, %v", ms, err)
	}
	for _, note := range []string{"kafka-adapter-replayed/2 41@1", "kafka-adapter-replayed/1 41"} {
		if err := ms.addNote(0, note); err == nil {
			t.Errorf("%q was accepted", note)
		}
	}
}

func TestMarksOfVersion2AreReadAndWrittenAsEver(t *testing.T) {
	ms := marks{}
	for line := range strings.Lines(storedRecords) {
		key, value, hasValue := strings.Cut(strings.TrimSpace(line), " ")
		m := header.Message{Key: []byte(key)}
		if hasValue {
			m.Value = []byte(value)
		}
		if err := ms.apply(&m); err != nil {
			t.Fatal(err)
		}
		if id, ok := parseID(key); ok && string(id.mark(ms.state(id)).Value) != value {
			t.Errorf("for %q it writes %q", line, id.mark(ms.state(id)))
		}
	}
	if !maps.Equal(ms, storedMarks) {
		t.Errorf("it reads %v", ms)
	}
	if err := ms.apply(&header.Message{Key: []byte("0-1@1"), Value: []byte(`{"version":3,"state":"replayed"}`)}); err == nil {
		t.Error("version 3 was accepted")
	}
}

func TestReasonsThatDifferInDetailsAreOneGroup(t *testing.T) {
	for want, reasons := range map[string][2]string{
		"output 1 (invoice): unknown customer …": {"output 1 (invoice): unknown customer C-17", "output 1 (invoice): unknown customer 4711"},
		"… is no date, at byte 7.":               {`"a \" b" is no date, at byte 7.`, `"" is no date, at byte 7.`},
		"it's not JSON":                          {"it's not JSON", "it's not JSON"},
	} {
		g := newGroup(reasons[0], messageID{})
		g.add(reasons[1], messageID{}, Waiting)
		if g.ID != groupID(reasons[1]) || g.Reason() != want || g.ID == groupID("another reason") {
			t.Errorf("%q gives %q; want one group, %q", reasons, g.Reason(), want)
		}
	}
}

func FuzzMarks(f *testing.F) {
	f.Add(storedNote)
	f.Fuzz(func(t *testing.T, note string) {
		noted, copied := marks{}, marks{}
		if noted.addNote(3, note) != nil {
			return
		}
		for _, record := range (marks{}).adopt(noted) {
			if err := copied.apply(&header.Message{Key: record.Key, Value: record.Value}); err != nil {
				t.Fatal(err)
			}
		}
		if !maps.Equal(copied, noted) {
			t.Fatalf("%v was read back as %v", noted, copied)
		}
	})
}

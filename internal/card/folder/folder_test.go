package folder

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/cardtest"
	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/testkit"
	"kafka-adapter/internal/work"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func must(t testkit.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// locked returns a Folder on dir/inbox/*.csv.
func locked(t *testing.T, dir string) *Folder {
	must(t, os.MkdirAll(filepath.Join(dir, "inbox"), 0o700))
	pattern, err := ParsePattern(filepath.Join(dir, "inbox", "*.csv"))
	must(t, err)
	tracker := new(writers.Tracker)
	t.Cleanup(tracker.Close)
	f := New(Settings{Pattern: pattern, Done: filepath.Join(dir, "done"), Failed: filepath.Join(dir, "failed")}, new(Tally), tracker, slog.New(slog.DiscardHandler))
	must(t, f.Lock())
	t.Cleanup(func() { must(t, f.Unlock()) })
	return f
}

func TestAFolderIsASource(t *testing.T) {
	dir := t.TempDir()
	f := locked(t, dir)
	for i := range cardtest.Messages {
		must(t, os.WriteFile(filepath.Join(dir, "inbox", fmt.Sprint(i, ".csv")), nil, 0o600))
	}
	cardtest.RunSource(t, func() work.Source {
		source, err := f.Source(t.Context(), nil)
		must(t, err)
		return source
	})
}

// The claim in testdata is one that a killed process left. A note beside the
// file's place shows that it was killed between the note and the move.
func TestAClaimOfVersion1IsFinished(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "inbox", hiddenFolder), os.DirFS("testdata/hidden1")))
	f := locked(t, dir)
	reason := &card.LocatedError{Place: filepath.Join(dir, "inbox", "orders.csv") + ": line 2", Err: fault.New(fault.BadInput, "bad")}
	must(t, os.WriteFile(filepath.Join(f.Failed, "orders.csv.error"), []byte(reason.Error()+"\n"), 0o600))

	source, err := f.Source(t.Context(), nil)
	must(t, err)
	files, err := source.Present(t.Context())
	must(t, err)
	if len(files) != 1 {
		t.Fatalf("the files are %v", files)
	}
	var unit work.Unit
	must(t, source.Process(&unit, &files[0], func(_ string, content io.Reader) (int64, error) {
		if text, _ := io.ReadAll(content); string(text) != "id\n1\n" {
			t.Errorf("it holds %q", text)
		}
		return 1, nil
	}))
	must(t, source.SetAside(&unit, files, reason, 1))
	unit.Enlist(source.Through(1))
	must(t, unit.Commit(t.Context()))
	if failed, _ := filepath.Glob(filepath.Join(f.Failed, "*")); len(failed) != 2 || filepath.Base(failed[0]) != "orders.csv" {
		t.Errorf("the failed files are %v", failed)
	}
}

func TestMarkersAndProbationsOfVersion1AreFinished(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "inbox", hiddenFolder), os.DirFS("testdata/hidden1-with-notes")))
	f := locked(t, dir)
	must(t, os.WriteFile(filepath.Join(f.Done, "grown.csv"), []byte("id\n1\n2\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(f.Done, "replaced.csv"), []byte("id\n7\n8\n"), 0o600))
	source, err := f.Source(t.Context(), nil)
	must(t, err)
	var unit work.Unit
	unit.Enlist(source.Through(1))
	must(t, unit.Commit(t.Context()))
	for pattern, want := range map[string]string{
		"done/*": "orders.csv orders.csv.ok replaced.csv", "failed/*": "grown.csv grown.csv.error", "inbox/.*/*/*/*": "waiting.csv",
	} {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		for i := range paths {
			paths[i] = filepath.Base(paths[i])
		}
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("%s matches %q, not %q", pattern, got, want)
		}
	}
}

func TestAnOwnersNoteOfVersion1IsReadAndWritten(t *testing.T) {
	dir := t.TempDir()
	for name, holds := range map[string]func(owner) bool{
		"owner1.json":         func(o owner) bool { return o.Register == "shipments.files" },
		"owner1-outputs.json": func(o owner) bool { return o.Reader != "" && len(o.Outputs) == 1 },
	} {
		golden, err := os.ReadFile(filepath.Join("testdata", name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, ownerName), golden, 0o600))
		o, err := readOwner(dir)
		must(t, err)
		if written, _ := json.Marshal(o); string(written)+"\n" != string(golden) || o.Version != ownerVersion || !holds(o) {
			t.Errorf("%s reads as %+v, and is written as %s", name, o, written)
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, ownerName), []byte(`{"version":2,"register":[]}`), 0o600))
	if _, err := readOwner(dir); fault.Classify(err) != fault.NeedsPerson {
		t.Errorf("a later version gives %v", err)
	}
}

func TestARegisterEntryOfVersion1IsReadAndWritten(t *testing.T) {
	golden, err := os.ReadFile("testdata/register1.json")
	must(t, err)
	e, err := parseEntry(&header.Message{Value: golden})
	must(t, err)
	if written, _ := json.Marshal(e); string(written)+"\n" != string(golden) || e.Version != registerVersion || e.Files["20260102T030000Z-k3vq7dm2xwaa"] != 5 {
		t.Errorf("it reads as %+v, and is written as %s", e, written)
	}
	if _, err := parseEntry(&header.Message{Value: []byte(`{"version":2,"files":[]}`)}); fault.Classify(err) != fault.NeedsPerson {
		t.Errorf("a later version gives %v", err)
	}
}

func TestAPathThatExistsMatchesOnlyItself(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.StringMatching(`a[ab*?\[\]{},!-]{0,6}`)
		folder, name, other := part.Draw(t, "folder"), part.Draw(t, "name"), part.Draw(t, "other")
		path := filepath.Join(dir, folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Skip("the system has no such names")
		}
		pattern, err := ParsePattern(path)
		must(t, err)
		if !pattern.covers(path) || pattern.covers(filepath.Join(dir, folder, other)) != (other == name) {
			t.Fatalf("%+v", pattern)
		}
		if below, err := ParsePattern(filepath.Join(dir, folder, "*")); err != nil || !strings.HasSuffix(below.Dir(), folder) || !below.covers(path) {
			t.Fatalf("%+v, %v", below, err)
		}
	})
}

func TestABadFileThatIsReplacedDuringAFurtherTryMakesWay(t *testing.T) {
	for _, successor := range []string{"waits", "is claimed"} {
		dir := t.TempDir()
		f := locked(t, dir)
		f.Failed = ""
		path := filepath.Join(dir, "inbox", "a.csv")
		must(t, os.WriteFile(path, []byte("bad"), 0o600))
		source, err := f.Source(t.Context(), nil)
		must(t, err)
		var unit work.Unit
		bad := fault.New(fault.BadInput, "bad")
		try := func(offset int64, outcome func() error) error {
			m := []header.Message{{Offset: offset}}
			if err := source.Process(&unit, &m[0], func(string, io.Reader) (int64, error) { return 1, outcome() }); err != nil {
				return source.SetAside(&unit, m, err, 1)
			}
			return nil
		}
		good := func() error { return nil }
		if try(0, func() error { return bad }) == nil {
			t.Fatal("the file does not block")
		}
		must(t, try(0, func() error {
			must(t, os.WriteFile(path, []byte("good"), 0o600))
			must(t, source.scan())
			if successor == "is claimed" {
				must(t, try(1, good))
			}
			return bad
		}))
		must(t, try(1, good))
		unit.Enlist(source.Through(2))
		must(t, unit.Commit(t.Context()))
		for glob, want := range map[string]string{"inbox/*.csv": "", "done/*": "good", "inbox/.kafka-adapter/failed/a.csv": "bad"} {
			if got := rowsIn(t, filepath.Join(dir, glob)); got != want {
				t.Errorf("if its successor %s, %s holds %q", successor, glob, got)
			}
		}
	}
}

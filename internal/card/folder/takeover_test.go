package folder

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/card/cardtest"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// life is one process that maps a site's inbox to an appended file and to rolled files.
type life struct {
	*testing.T
	source  *Source
	outputs []*ledger.Writer
}

func newSite(t *testing.T) string {
	site := t.TempDir()
	must(t, os.Mkdir(filepath.Join(site, "inbox"), 0o700))
	for _, name := range []string{"a", "b", "c"} {
		must(t, os.WriteFile(filepath.Join(site, "inbox", name+".csv"), []byte(name+"1\n"+name+"2\n"), 0o600))
	}
	return site
}

// crash returns a copy of a site as it is just now.
func crash(t *testing.T, site string) string {
	left := t.TempDir()
	must(t, os.CopyFS(left, os.DirFS(site)))
	return left
}

func live(t *testing.T, site, glob, outbox string, more ...work.Resumer) *life {
	l, err := begin(t, "orders", site, glob, outbox, more...)
	must(t, err)
	return l
}

// begin starts the map of some name.
func begin(t *testing.T, name, site, glob, outbox string, more ...work.Resumer) (*life, error) {
	pattern, err := ParsePattern(filepath.Join(site, glob))
	must(t, err)
	tracker := new(writers.Tracker)
	t.Cleanup(tracker.Close)
	f := New(Settings{Pattern: pattern, Done: filepath.Join(site, "done")}, new(Tally), tracker, slog.New(slog.DiscardHandler))
	f.mapName = name
	must(t, f.Lock())
	must(t, os.MkdirAll(filepath.Join(site, outbox), 0o700))
	l := &life{T: t}
	for file, limits := range map[string]ledger.Limits{"appended.txt": {}, "rolled.txt": {Records: 4}} {
		output := ledger.New(filepath.Join(site, outbox, file), ledger.Options{Roll: limits, Map: name, Warn: func(text string) { t.Error(text) }})
		l.outputs = append(l.outputs, output)
		more = append(more, output)
	}
	l.source, err = f.Source(t.Context(), nil, more...)
	if err != nil {
		must(t, f.Unlock())
	}
	return l, err
}

// read maps all the files into one unit.
func (l *life) read() *work.Unit {
	files, err := l.source.Present(l.Context())
	must(l, err)
	u := new(work.Unit)
	for i := range files {
		must(l, l.source.Process(u, &files[i], func(_ string, content io.Reader) (int64, error) {
			for lines := bufio.NewScanner(content); lines.Scan(); {
				for _, output := range l.outputs {
					must(l, u.Write(output, work.Partition{}, []byte(lines.Text()+"\n")))
				}
			}
			return 2, nil
		}))
	}
	u.Enlist(l.source.Through(int64(len(files))))
	return u
}

func (l *life) end() {
	l.source.Close()
	for _, output := range l.outputs {
		must(l, output.Close())
	}
	must(l, l.source.Unlock())
}

func (l *life) finish() {
	must(l, l.read().Commit(l.Context()))
	l.end()
}

func rowsIn(t *testing.T, glob string) string {
	paths, err := filepath.Glob(glob)
	must(t, err)
	var rows []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		rows = append(rows, strings.Fields(string(text))...)
	}
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

func holdsEachRowOnce(t *testing.T, site string) {
	t.Helper()
	for _, glob := range []string{"outbox/appended.txt", "outbox/rolled-*", "done/*"} {
		if got := rowsIn(t, filepath.Join(site, glob)); got != "a1 a2 b1 b2 c1 c2" {
			t.Errorf("%s holds %s", glob, got)
		}
	}
}

// crashes commits the three files together, and returns what a crash at each step leaves.
func crashes(t *testing.T) map[string]string {
	site := newSite(t)
	l := live(t, site, "inbox/*.csv", "outbox")
	u := l.read()
	left := map[string]string{"claimed": crash(t, site)}
	for _, witness := range []*cardtest.Memory{{Label: ""}, {Label: "~", Late: true}} {
		witness.Hook = func(_ context.Context, step cardtest.Step) error {
			if step != cardtest.Open && step != cardtest.Write {
				left[string(step)+witness.Label] = crash(t, site)
			}
			return nil
		}
		must(t, u.Write(witness, work.Partition{}, nil))
	}
	must(t, u.Commit(t.Context()))
	left["done"] = crash(t, site)
	l.end()

	// The rows of the file that has moved lie between those of the others.
	left["one moved"] = crash(t, left["publish~"])
	claim, err := filepath.Glob(filepath.Join(left["one moved"], "inbox/.*/claims*/*/b.csv"))
	must(t, err)
	must(t, os.Rename(claim[0], filepath.Join(left["one moved"], "done", "b.csv")))
	return left
}

func TestACrashAtEachStepLeavesEachFilesRowsOnce(t *testing.T) {
	type start struct{ glob, outbox string }
	same := start{"inbox/*.csv", "outbox"}
	for step, crashed := range crashes(t) {
		for name, starts := range map[string][]start{
			"the same map":       {same},
			"another pattern":    {{"inbox/?.csv", "outbox"}},
			"a folder above":     {{"in*/*.csv", "outbox"}},
			"a narrower pattern": {{"inbox/a*.csv", "outbox"}, same},
			"another map first":  {{"inbox/*.xml", "elsewhere"}, same},
		} {
			t.Run(step+", "+name, func(t *testing.T) {
				t.Parallel()
				site := crash(t, crashed)
				for _, next := range starts {
					live(t, site, next.glob, next.outbox).finish()
				}
				if name == "a folder above" { // which keeps the folder's name in done
					moved, _ := filepath.Glob(filepath.Join(site, "done/inbox/*"))
					for _, path := range moved {
						must(t, os.Rename(path, filepath.Join(site, "done", filepath.Base(path))))
					}
					_ = os.Remove(filepath.Join(site, "done/inbox"))
				}
				holdsEachRowOnce(t, site)
			})
		}
	}
}

func TestAMapWithAnotherPatternAndOtherOutputsLeavesNothingHidden(t *testing.T) {
	for step, crashed := range crashes(t) {
		for _, glob := range []string{"inbox/*.xml", "inbox/?.csv"} {
			t.Run(step+", "+filepath.Base(glob), func(t *testing.T) {
				t.Parallel()
				site := crash(t, crashed)
				live(t, site, glob, "outbox2").finish()
				for _, output := range []string{"outbox*/appended.txt", "outbox*/rolled-*"} {
					if got, want := rowsIn(t, filepath.Join(site, output)), rowsIn(t, filepath.Join(site, "done/*")); got != want {
						t.Errorf("%s holds %q, and the files that are done %q", output, got, want)
					}
				}
				if got := rowsIn(t, filepath.Join(site, "[di]*/*.csv")); got != "a1 a2 b1 b2 c1 c2" {
					t.Errorf("the visible files hold %q", got)
				}
			})
		}
	}
}

// failAfterFiles commits a unit with an output that fails when the files have been published.
func (l *life) failAfterFiles(u *work.Unit) *cardtest.Memory {
	away := &cardtest.Memory{Label: "~", Late: true, Hook: cardtest.FailAt(cardtest.Publish, fault.New(fault.TargetDown, "away"))}
	must(l, u.Write(away, work.Partition{}, nil))
	if u.Commit(l.Context()) == nil {
		l.Fatal("the commit has succeeded")
	}
	return away
}

func TestFilesOfAFailedCommitKeepTheirIDsThroughAStop(t *testing.T) {
	site := newSite(t)
	l := live(t, site, "inbox/*.csv", "outbox")
	l.failAfterFiles(l.read())
	l.end()
	if rows := rowsIn(t, filepath.Join(site, "outbox/rolled-*")); rows != "" {
		t.Errorf("%s are visible, and not committed", rows)
	}
	live(t, site, "inbox/*.csv", "outbox").finish()
	holdsEachRowOnce(t, site)
}

func TestACommitThatIsRepeatedEndsTheDoubt(t *testing.T) {
	site := newSite(t)
	l := live(t, site, "inbox/*.csv", "outbox")
	u := l.read()
	l.failAfterFiles(u).Hook = nil
	must(t, u.Commit(t.Context()))
	l.end()
	holdsEachRowOnce(t, site)
}

func TestAProcessThatHasLostItsLockCannotCommit(t *testing.T) {
	site := newSite(t)
	frozen := live(t, site, "inbox/*.csv", "outbox")
	u := frozen.read()
	must(t, frozen.source.Unlock())
	// It freezes after it has checked its claims, and before it has any output's lock.
	freeze := &cardtest.Memory{Hook: func(_ context.Context, step cardtest.Step) error {
		if step == cardtest.Open {
			live(t, site, "inbox/*.csv", "outbox").finish()
		}
		return nil
	}}
	must(t, u.Write(freeze, work.Partition{}, nil))
	if err := u.Commit(t.Context()); fault.Classify(err) != fault.InDoubt {
		t.Errorf("its commit returned %v", err)
	}
	frozen.end()
	holdsEachRowOnce(t, site)
}

// table is a Resumer that cannot take rows back, like a database.
type table struct {
	reader string
	ids    []string // of its last commit
	held   []string // those that it will pass over
}

func (*table) Key() string         { return "~table" }
func (*table) Stored(work.Offsets) {}

func (d *table) Resume(_ context.Context, t work.Takeover) error {
	d.held = nil
	for _, id := range d.ids {
		if t.Files.Verdict(d.reader, id) == work.ReadAgain {
			t.Files.Retain(id)
			d.held = append(d.held, id)
		}
	}
	return nil
}

func TestAnOutputThatKeepsItsRowsKnowsTheirFileWhenItComesAgain(t *testing.T) {
	site := newSite(t)
	rows := new(table)
	l := live(t, site, "inbox/*.csv", "outbox", rows)
	l.failAfterFiles(l.read())
	rows.reader = l.source.reader
	for _, file := range l.source.queue {
		rows.ids = append(rows.ids, file.id)
	}
	l.end()

	// Neither a stop nor a pattern that leaves the files out may put them back.
	live(t, site, "inbox/*.csv", "outbox", rows).end()
	l = live(t, site, "inbox/?.csv", "outbox", rows)
	must(t, l.read().Each(func(r *work.Record) error {
		if id, _ := work.FileOf(r.Origin); !slices.Contains(rows.held, id) {
			t.Errorf("%q comes from %s, which is not among %v", r.Data, id, rows.held)
		}
		return nil
	}))
	l.end()
	for _, tables := range [][]work.Resumer{{rows}, nil} {
		if _, err := begin(t, "orders", site, "inbox/*.xml", "outbox", tables...); err == nil || !strings.Contains(err.Error(), "may hold its records already") {
			t.Errorf("the same map with another pattern got %v", err)
		}
	}
	l, err := begin(t, "invoices", site, "inbox/*.xml", "outbox")
	must(t, err)
	if files, reasons := l.source.PassedOver(); files != 3 || !strings.Contains(reasons, "a.csv: it waits for the map") {
		t.Errorf("another map passes over %d files: %s", files, reasons)
	}
	l.end()
	live(t, site, "inbox/*.csv", "outbox", rows).finish()
	if len(rows.held) != 3 {
		t.Errorf("only %v came again", rows.held)
	}
	holdsEachRowOnce(t, site)
}

// The site in testdata was killed when one of three files had moved.
func TestNotesOfVersion1WithFileIDsAreSettled(t *testing.T) {
	site := crash(t, "testdata/noted1")
	live(t, site, "inbox/*.csv", "outbox").finish()
	holdsEachRowOnce(t, site)
}

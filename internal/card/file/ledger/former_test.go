package ledger_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/work"
)

// renamed opens an output of another name, whose files sort after the first one's.
func (s *site) renamed() *process { return s.openAt(filepath.Join(s.dir, "renamed.csv")) }

// eachCrash tests what a crash leaves at each point after a first commit, in each kind of output.
func eachCrash(t *testing.T, test func(left *site)) {
	eachKind(t, func(t *testing.T, limits ledger.Limits) {
		for name, crash := range map[string]func(*process){
			"between commits":    func(*process) {},
			"before the offsets": func(p *process) { p.fail(4) },
			"after one offset":   func(p *process) { p.fail(4, p0) },
			"after the offsets":  func(p *process) { p.fail(4, p0, p1) },
		} {
			t.Run(name, func(t *testing.T) { test(newSite(t, limits).crashAfter(crash)) })
		}
	})
}

// crashAfter returns what a crash leaves after a first commit and a further step.
func (s *site) crashAfter(step func(*process)) *site {
	p := s.start(p0, p1)
	p.commit(2)
	step(p)
	return s.crash()
}

func (s *site) crashInDoubt() *site { return s.crashAfter(func(p *process) { p.fail(4) }) }

// trail returns the keys that the site's input has stored.
func (s *site) trail() []string {
	return ledger.KeysOf(ledger.Trail([]work.Resumer{s.open().out}, func(text string) { s.Error(text) }))
}

// follow has a process follow a trail.
func (p *process) follow(keys []string) error {
	return ledger.FinishFormer(p.Context(), p.takeover("g"), keys, []work.Resumer{p.out}, func(text string) { p.Error(text) })
}

func TestAFolderThatChangesAfterACrashLosesAndDoublesNothing(t *testing.T) {
	eachCrash(t, func(left *site) {
		moved := newSite(left.TB, left.limits)
		moved.stored = left.stored
		next := moved.open()
		left.must(next.follow(left.trail()))
		next.claim(p0, p1)
		next.finish(6)
		names, _ := moved.visible()
		for _, name := range names {
			left.must(os.Rename(filepath.Join(moved.dir, name), filepath.Join(left.dir, "z"+name)))
		}
		left.holdsOnce(6)
	})
}

func TestAPathThatChangesAfterACrashLosesAndDoublesNothing(t *testing.T) {
	eachCrash(t, func(left *site) {
		next := left.renamed()
		next.claim(p0, p1)
		next.finish(6)
		left.holdsOnce(6)
	})
}

func TestAMissingNoteGivesOneWarningAndStopsNothing(t *testing.T) {
	for _, path := range []string{"the same", "another"} {
		s := newSite(t, ledger.Limits{Records: 100})
		if keys := s.trail(); len(keys) > 0 {
			t.Errorf("before any note, the trail is %q", keys)
		}
		s.start(p0, p1).finish(2)
		keys := s.trail()
		hidden := filepath.Join(filepath.Base(s.dir), ".out.csv.roll.*.part")
		s.must(errors.Join(os.RemoveAll(s.dir), os.Mkdir(s.dir, 0o700)))
		if path == "another" {
			s.dir = t.TempDir()
		}
		next := s.open()
		var warnings []string
		s.must(ledger.FinishFormer(t.Context(), next.takeover("g"), keys, []work.Resumer{next.out}, func(text string) { warnings = append(warnings, text) }))
		if len(warnings) != 1 || !strings.Contains(warnings[0], hidden) {
			t.Errorf("with %s path, the warnings are %q", path, warnings)
		}
		next.claim(p0, p1)
		next.finish(3)
		if rows := s.rows(); len(rows) != 2 {
			t.Errorf("with %s path, the rows are %q", path, rows)
		}
		s.must(s.open().follow(keys))
	}
}

func TestAnEarlierInputsRowsStopTheSameMapAndNoOther(t *testing.T) {
	for name, open := range map[string]func(*site) *process{"the same path": (*site).open, "another path": (*site).renamed} {
		t.Run(name, func(t *testing.T) {
			left := newSite(t, ledger.Limits{Records: 100}).crashInDoubt()
			other, kept := left.crash(), left.crash()
			left.refused(open(left).resume("other"), fault.Wait, ".out.csv.roll.000001.part, which only group g can settle")
			left.start(p0, p1).finish(5)
			left.holdsOnce(5)
			left.must(open(left).resume("other"))

			next := open(kept)
			kept.addKeep(next.resume("other"))
			kept.must(errors.Join(next.resume("other"), next.out.Close()))
			kept.holdsOnce(4)

			other.mapName = "invoices"
			other.must(open(other).resume("other"))
			if warned := strings.Contains(other.warnings.String(), "only group g can settle"); warned != (name == "another path") {
				t.Errorf("the warnings are %q", &other.warnings)
			}
		})
	}
}

func TestAFormerPathsFileKeepsItsOwnEnd(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	p := s.open()
	p.out = ledger.New(filepath.Join(s.dir, "a_{number}.xml"), ledger.Options{
		Roll: s.limits, Envelopes: func() format.Envelope { return format.Frame{Head: []byte("<"), Tail: []byte(">")} },
	})
	p.claim(p0)
	p.commit(1)
	left := s.crash()
	left.start(p0)
	if names, contents := left.visible(); len(names) != 1 || names[0] != "a_000001.xml" || contents[0] != "<0@0\n>" {
		t.Errorf("the files %q hold %q", names, contents)
	}
}

func TestAFormerPathsTrailerThatMustBeCountedAgainStopsEveryStart(t *testing.T) {
	left := wholeSite(t, ledger.Limits{Records: 100}).crashInDoubt()
	for range 2 {
		left.refused(left.renamed().resume("g"), fault.NeedsPerson, "out.csv before")
	}
	left.start(p0, p1).finish(5)
	left.holdsOnce(5)
}

func TestTheOpenFileOfAnotherInputOrOfTheSameMapStaysOpen(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	first := s.start(p0)
	first.commit(2)
	s.renamed().claim(p1)
	s.must(s.renamed().resume("other"))
	second := s.renamed()
	second.out.Among(first.out.Same)
	second.claim(p0)
	if names, _ := s.visible(); len(names) > 0 {
		t.Errorf("%q are visible", names)
	}
}

// folderReader is a work.FileJudge that knows no file.
type folderReader string

func (r folderReader) Reader() string                    { return string(r) }
func (folderReader) Verdict(string, string) work.Verdict { return work.Undecided }
func (folderReader) Retain(string)                       {}

func TestOnlyAFoldersSuccessorPublishesItsFormerPath(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	takeOver := func(p *process, reader folderReader, predecessor string) (visible int) {
		starts := work.Offsets{{Topic: "claims"}: {}}
		s.must(p.out.Resume(t.Context(), work.Takeover{Reader: "folder", Starts: starts, Files: reader, Predecessor: predecessor}))
		return len(s.rows())
	}
	first := s.open()
	takeOver(first, "a", "")
	var u work.Unit
	s.must(u.Write(first.out, p0, []byte("row\n")))
	s.must(u.Commit(t.Context()))
	if takeOver(s.renamed(), "b", "") != 0 {
		t.Error("another folder's reader has closed the file")
	}
	if takeOver(s.renamed(), "c", "a") != 1 {
		t.Error("the file is still hidden")
	}
}

package ledger_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/work"
)

// renamed opens an output of another name, whose files sort after the first one's.
func (s *site) renamed() *process {
	p := s.open()
	plain := wrap.Maker(func() format.Envelope { return format.Frame{Head: []byte(heading)} })
	p.out = ledger.New(filepath.Join(s.dir, "renamed.csv"), ledger.Options{
		Roll: s.limits, Envelopes: plain.With(&s.extras), Warn: func(text string) { s.Error(text) },
	})
	return p
}

var crashPoints = map[string]func(*process){
	"between commits":    func(*process) {},
	"before the offsets": func(p *process) { p.fail(4) },
	"after one offset":   func(p *process) { p.fail(4, p0) },
	"after the offsets":  func(p *process) { p.fail(4, p0, p1) },
}

func TestAFolderThatChangesAfterACrashLosesAndDoublesNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, limits ledger.Limits) {
		for name, crash := range crashPoints {
			t.Run(name, func(t *testing.T) {
				s := newSite(t, limits)
				p := s.start(p0, p1)
				p.commit(2)
				crash(p)
				left, moved := s.crash(), newSite(t, limits)
				moved.stored = left.stored
				next, warn := moved.open(), func(text string) { t.Error(text) }
				keys := ledger.KeysOf(ledger.Trail([]work.Resumer{left.open().out}, warn))
				takeover := work.Takeover{Reader: "group g", Starts: maps.Clone(left.stored), Load: left.load}
				s.must(ledger.FinishFormer(t.Context(), takeover, keys, []work.Resumer{next.out}, warn))
				next.claim(p0, p1)
				next.finish(6)
				names, _ := moved.visible()
				for _, name := range names {
					s.must(os.Rename(filepath.Join(moved.dir, name), filepath.Join(left.dir, "z"+name)))
				}
				left.holdsOnce(6)
			})
		}
	})
}

func TestAnotherGroupNamesTheRowsThatItCannotSettle(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	p := s.start(p0, p1)
	p.commit(2)
	p.fail(4)
	left := s.crash()
	var warning string
	other := ledger.New(filepath.Join(left.dir, "other.csv"), ledger.Options{Roll: s.limits, Warn: func(text string) { warning = text }})
	s.must(other.Resume(t.Context(), work.Takeover{Reader: "group other", Starts: left.stored, Load: left.load}))
	s.must(other.Close())
	if !strings.Contains(warning, ".out.csv.roll.000001.part, which only group g can settle") {
		t.Errorf("the warning is %q", warning)
	}
	left.start(p0, p1).finish(5)
	left.holdsOnce(5)
}

func TestAPathThatChangesAfterACrashLosesAndDoublesNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, limits ledger.Limits) {
		for name, crash := range crashPoints {
			t.Run(name, func(t *testing.T) {
				s := newSite(t, limits)
				p := s.start(p0, p1)
				p.commit(2)
				crash(p)
				left := s.crash()
				next := left.renamed()
				next.claim(p0, p1)
				next.finish(6)
				left.holdsOnce(6)
			})
		}
	})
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
	s := wholeSite(t, ledger.Limits{Records: 100})
	p := s.start(p0, p1)
	p.commit(2)
	p.fail(4)
	left := s.crash()
	for range 2 {
		err := left.renamed().out.Resume(t.Context(), work.Takeover{Reader: "group g", Starts: maps.Clone(left.stored), Load: left.load})
		if err == nil || !strings.Contains(err.Error(), "out.csv before") {
			t.Fatalf("got %v", err)
		}
	}
	left.start(p0, p1).finish(5)
	left.holdsOnce(5)
}

func TestTheOpenFileOfAnotherInputOrOfTheSameMapStaysOpen(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	first := s.start(p0)
	first.commit(2)
	s.renamed().claim(p1)
	s.must(s.renamed().out.Resume(t.Context(), work.Takeover{Reader: "group other", Starts: s.stored, Load: s.load}))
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

package ledger_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/work"
)

func TestEveryClosesAFileOnTheClockAndWritesNoEmptyOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which starts at midnight
		s := newSite(t, ledger.Limits{Every: time.Hour})
		p := s.start(p0, p1)
		expect := func(after time.Duration, want ...string) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			if names, _ := s.visible(); !slices.Equal(names, want) {
				t.Errorf("at %s the files are %q, want %q", time.Now().UTC(), names, want)
			}
		}
		expect(40 * time.Minute)
		p.commit(2)
		expect(20*time.Minute - time.Second)
		p.commit(3)
		first := "out-20000101T000000Z-000001.csv"
		expect(time.Second, first)
		expect(150*time.Minute, first)
		p.finish(4)
		expect(0, first, "out-20000101T030000Z-000002.csv")
		s.holdsOnce(4)
	})
}

func TestAFileStaysWithinItsSizeUnlessOneRecordIsLarger(t *testing.T) {
	s := newSite(t, ledger.Limits{})
	out := ledger.New(s.path(), ledger.Options{Roll: ledger.Limits{Size: 8}, Envelopes: func() format.Envelope { return format.Frame{Head: []byte("<"), Tail: []byte(">")} }})
	var u work.Unit
	for _, record := range []string{"aaa", "bbb", "c", "dddddd", "eeeeeeeeee", "f"} {
		s.must(u.Write(out, p0, []byte(record)))
	}
	s.must(u.Commit(t.Context()))
	s.must(out.Close())
	want := []string{"<aaabbb>", "<c>", "<dddddd>", "<eeeeeeeeee>", "<f>"}
	if _, got := s.visible(); !slices.Equal(got, want) {
		t.Errorf("the files hold %q, want %q", got, want)
	}
}

func TestNamesNeverRepeatThoughThePartnerCollects(t *testing.T) {
	s := newSite(t, kinds["rolled"])
	var all []string
	for run := range int64(4) {
		s.start(p0, p1).finish(2 * (run + 1))
		names, _ := s.visible()
		for _, name := range names {
			s.must(os.Remove(filepath.Join(s.dir, name)))
		}
		all = append(all, names...)
	}
	if !slices.IsSorted(all) || len(slices.Compact(slices.Clone(all))) != 8 {
		t.Errorf("the names were %q", all)
	}
}

func TestANewOwnerPublishesWhatADeadProcessLeftOpen(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	s.start(p0, p1).commit(3)
	left := s.crash()
	left.start(p0, p1)
	left.holdsOnce(3)
}

func TestAFileWhoseNoteIsLostIsNotThrownAway(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	s.start(p0, p1).commit(3)
	left := s.crash()
	left.must(os.Remove(filepath.Join(left.dir, ".out.csv.roll.note")))
	for _, next := range []*process{left.open(), left.renamed()} {
		left.refused(next.resume("g"), fault.NeedsPerson, ".out.csv.roll.000001.part has lost its note")
	}
}

func TestFilesThatADoubtHidesAppearWithoutAFurtherMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, ledger.Limits{Every: time.Minute})
		s.start(p0).fail(2)
		other := s.start(p1)
		other.commit(4)
		time.Sleep(62 * time.Minute)
		if len(s.rows()) != 6 {
			t.Errorf("the files hold %q", s.rows())
		}
		other.finish(4)
	})
}

func TestAReaderThatNeverComesBackDoesNotHideFilesForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, kinds["rolled"])
		s.start(p0).fail(2)
		other := s.start(p1)
		other.commit(4)
		if len(s.rows()) > 0 {
			t.Errorf("%q are visible", s.rows())
		}
		time.Sleep(61 * time.Minute)
		other.finish(5)
		if len(s.rows()) != 7 || !strings.Contains(s.warnings.String(), "nobody has read on") {
			t.Errorf("the files hold %q; warnings: %s", s.rows(), &s.warnings)
		}
		s.refused(s.open().resume("g"), fault.NeedsPerson, "have been published since", "2 in orders:0")
		s.stored[p0] = work.Position{Offset: 2}
		s.must(s.open().resume("g"))
	})
}

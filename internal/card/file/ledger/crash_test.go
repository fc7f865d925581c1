package ledger_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/card/cardtest"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// crashes commits the messages 2 to 6 after those before, and returns what a crash at each step leaves.
func crashes(s *site) map[string]*site {
	p, left := s.start(p0, p1), map[string]*site{}
	p.commit(2)
	u := p.read(7)
	// These take each step just before the output under test, or just after it.
	for _, witness := range []*cardtest.Memory{{Label: ""}, {Label: "~", Late: true}} {
		witness.Hook = func(_ context.Context, step cardtest.Step) error {
			left[string(step)+witness.Label] = s.crash()
			return nil
		}
		s.must(u.Write(witness, work.Partition{}, nil))
	}
	p.store = func(offsets work.Offsets) error {
		left["no offset"] = s.crash()
		for _, partition := range []work.Partition{p0, p1} {
			only := s.crash()
			only.stored[partition] = offsets[partition]
			left["only "+partition.String()] = only
		}
		return nil
	}
	s.must(u.Commit(s.Context()))
	left["done"] = s.crash()
	return left
}

func TestACrashAtEachStepOfACommitLeavesEachMessageOnce(t *testing.T) {
	eachKind(t, func(t *testing.T, limits ledger.Limits) {
		all := crashes(newSite(t, limits))
		if len(all) != 14 {
			t.Fatalf("the steps are %v", slices.Sorted(maps.Keys(all)))
		}
		for step, left := range all {
			t.Run(step, func(t *testing.T) {
				left.TB = t
				if limits.Records > 0 {
					for _, row := range left.rows() {
						if p := (work.Partition{Topic: "orders", Index: int32(row[0] - '0')}); int64(row[2]-'0') >= left.stored[p].Offset {
							t.Errorf("%s is visible, and not committed", row)
						}
					}
				}
				shared := left.crash()
				left.start(p0, p1).finish(9)
				left.holdsOnce(9)

				first, second := shared.start(p1), shared.start(p0)
				first.finish(9)
				second.finish(9)
				shared.holdsOnce(9)
			})
		}
	})
}

func TestACrashWhileRolledFilesGetTheirNamesLosesNone(t *testing.T) {
	all := crashes(newSite(t, kinds["rolled"]))
	before, after := all["settle"], all["done"]
	names, _ := after.visible()
	if len(names) != 4 {
		t.Fatalf("the files are %v", names)
	}
	note := filepath.Join(before.dir, ".out.csv.roll.note")
	data, err := os.ReadFile(note)
	before.must(errors.Join(err, os.WriteFile(note, append(data, "stored\n"...), 0o600)))
	for _, name := range names[1:] {
		number := strings.TrimSuffix(name[strings.LastIndex(name, "-")+1:], ".csv")
		before.must(os.Rename(filepath.Join(before.dir, ".out.csv.roll."+number+".part"), filepath.Join(before.dir, name)))
		left := before.crash()
		left.start(p0, p1).finish(9)
		left.holdsOnce(9)
	}
}

// torn returns a crash in the middle of the write to an appended file, with the whole of that write.
func torn(t *testing.T) (left *site, kept int, whole []byte) {
	all := crashes(newSite(t, ledger.Limits{}))
	earlier, err := os.ReadFile(all["open"].path())
	left = all["prepare~"]
	whole, wholeErr := os.ReadFile(left.path())
	left.must(errors.Join(err, wholeErr))
	return left, len(earlier), whole
}

func TestAWriteThatIsCutAtAnyByteLeavesNoPartOfARecord(t *testing.T) {
	crashed, kept, whole := torn(t)
	for size := kept; size <= len(whole); size++ {
		left := crashed.crash()
		left.must(os.WriteFile(left.path(), whole[:size], 0o600))
		left.start(p0, p1).finish(9)
		left.holdsOnce(9)
	}
}

func TestBytesThatSomeoneElseWroteAreNeverCut(t *testing.T) {
	crashed, kept, whole := torn(t)
	noted := crashes(newSite(t, ledger.Limits{}))["no offset"]
	for name, c := range map[string]struct {
		from    *site
		content []byte
	}{
		"after a torn write":   {crashed, append(bytes.Clone(whole[:kept+2]), "x\n"...)},
		"in place of a write":  {crashed, append(bytes.Clone(whole[:kept]), "x\n"...)},
		"after rows in doubt":  {noted, append(bytes.Clone(whole), "x\n"...)},
		"over rows in doubt":   {noted, bytes.Repeat([]byte("x"), len(whole))},
		"in a file of its own": {noted, []byte("x\n")},
	} {
		left := c.from.crash()
		left.must(os.WriteFile(left.path(), c.content, 0o600))
		err := left.open().resume("g")
		left.refused(err, fault.NeedsPerson, "it was changed", fmt.Sprintf(" %d bytes after the first %d)", len(whole)-kept, kept))
		if c.from == crashed {
			left.must(os.Remove(filepath.Join(left.dir, ".out.csv.tail")))
		} else {
			left.addKeep(err)
		}
		left.start(p0, p1)
		if got, _ := os.ReadFile(left.path()); !bytes.Equal(got, c.content) {
			t.Errorf("%s: the file holds %q, want %q", name, got, c.content)
		}
	}
}

func TestAFileThatIsCollectedAfterItsOffsetsWereStoredStopsNothing(t *testing.T) {
	left := newSite(t, ledger.Limits{}).crashAfter(func(p *process) { p.fail(4, p0, p1) })
	left.must(os.Remove(left.path()))
	left.start(p0, p1).finish(5)
	if rows := left.rows(); len(rows) != 2 || left.warnings.String() != "" {
		t.Errorf("the file holds %q; warnings: %s", rows, &left.warnings)
	}
}

func TestOffsetsThatWouldDoubleRowsInDoubtAreRefused(t *testing.T) {
	eachKind(t, func(t *testing.T, limits ledger.Limits) {
		crashed := newSite(t, limits).crashInDoubt()
		at := func(s *site, offset int64) *site {
			s.stored = work.Offsets{p0: {Offset: offset}, p1: {Offset: offset}}
			return s
		}
		for offset, mended := range map[int64]int64{work.NoOffset: 2, 0: 4, 3: 2} {
			left := at(crashed.crash(), offset)
			left.refused(left.open().resume("g"), fault.NeedsPerson, "expired or was moved", "2 in orders:0, 2 in orders:1", "4 in orders:0, 4 in orders:1")
			at(left, mended).start(p0, p1).finish(5)
			left.holdsOnce(5)
		}
		kept := at(crashed.crash(), 0)
		kept.addKeep(kept.open().resume("g"))
		for _, left := range []*site{kept, at(crashed.crash(), 100)} {
			left.must(left.start(p0, p1).out.Close())
			if rows := left.rows(); len(rows) != 8 {
				t.Errorf("at %v the files hold %q", left.stored, rows)
			}
		}
	})
}

func TestRowsOfSeveralPartitionsWithSomeOffsetsStoredAreRefused(t *testing.T) {
	s := newSite(t, ledger.Limits{})
	p := s.start(p0, p1)
	p.store = func(work.Offsets) error { return errInjected }
	u := p.read(1)
	s.must(u.Write(p.out, work.Partition{}, []byte("sum\n")))
	if err := u.Commit(t.Context()); !errors.Is(err, errInjected) {
		t.Fatalf("the commit returned %v", err)
	}
	left := s.crash()
	left.stored[p0] = work.Position{Offset: 1}
	left.refused(left.open().resume("g"), fault.NeedsPerson, "only some of its offsets")
}

func TestARewindAfterACommitCutsNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, limits ledger.Limits) {
		left := crashes(newSite(t, limits))["done"]
		left.stored = work.Offsets{p0: {Offset: 2}, p1: {Offset: 2}}
		left.must(left.start(p0, p1).out.Close())
		left.holdsOnce(7)
	})
}

func TestOthersWriteOnBehindTheRowsOfADeadProcess(t *testing.T) {
	eachKind(t, func(t *testing.T, limits ledger.Limits) {
		s := newSite(t, limits)
		dead, other := s.start(p0), s.start(p1)
		dead.commit(1)
		dead.fail(5)
		other.commit(4)
		other.fail(6)
		s.start(p0).finish(9) // it moves the rows that the other has in doubt
		other.claim(p1)
		other.finish(9)
		s.holdsOnce(9)
	})
}

func TestACrashWhileRowsAreCutOutIsMadeGood(t *testing.T) {
	crashed := crashes(newSite(t, ledger.Limits{}))["only orders:1"]
	// The copy cannot be made, so the note is left with the rows that must go.
	draft := filepath.Join(crashed.dir, ".out.csv.draft")
	crashed.must(os.Mkdir(draft, 0o700))
	err := crashed.open().resume("g")
	if fault.Classify(err) != fault.Wait {
		t.Fatalf("got %v, want an outage", err)
	}
	crashed.must(os.Remove(draft))
	done := crashed.crash()
	done.must(done.open().out.Inspect(t.Context(), func(int64) error { return nil }))
	read := func(s *site, name string) []byte {
		data, err := os.ReadFile(filepath.Join(s.dir, name))
		s.must(err)
		return bytes.TrimSpace(data)
	}
	after := read(done, ".out.csv.note")
	both := slices.Concat(after[:len(after)-1], []byte(`,"before":`), read(crashed, ".out.csv.note"), []byte("}\n"))
	for _, renamed := range []bool{false, true} {
		left := crashed.crash()
		copied := filepath.Join(left.dir, map[bool]string{false: ".out.csv.draft", true: "out.csv"}[renamed])
		left.must(os.WriteFile(copied, append(read(done, "out.csv"), '\n'), 0o600))
		left.must(os.WriteFile(filepath.Join(left.dir, ".out.csv.note"), both, 0o600))
		left.start(p0, p1).finish(9)
		left.holdsOnce(9)
	}
}

func TestFailedCommitsInARowAreSettledTogether(t *testing.T) {
	eachKind(t, func(t *testing.T, limits ledger.Limits) {
		s := newSite(t, limits)
		p := s.start(p0, p1)
		p.fail(2, p0)
		p.fail(4)
		p.fail(5, p1)
		left := s.crash()
		left.start(p0, p1).finish(9)
		left.holdsOnce(9)

		p.finish(5) // no rows, and only the offsets
		s.holdsOnce(5)
	})
}

func TestAFormerOwnerCannotWrite(t *testing.T) {
	eachKind(t, func(t *testing.T, limits ledger.Limits) {
		s := newSite(t, limits)
		late := s.start(p0, p1).read(4)
		successor := s.start(p0, p1)
		if err := late.Commit(t.Context()); !errors.Is(err, fault.ErrRebalanced) {
			t.Errorf("its commit returned %v", err)
		}
		successor.finish(9)
		s.holdsOnce(9)
	})
}

func TestTheNotesOfVersion1AreUnderstood(t *testing.T) {
	for name, limits := range map[string]ledger.Limits{"appended": {}, "torn": {}, "rolled": kinds["rolled"]} {
		s := newSite(t, limits)
		s.stored = work.Offsets{p0: {Offset: 2}, p1: {Offset: 2}}
		s.must(os.CopyFS(s.dir, os.DirFS(filepath.Join("testdata", "version1", name))))
		s.start(p0, p1).finish(9)
		s.holdsOnce(9)
	}
}

func TestANoteThatCannotBeUnderstoodNeedsAPerson(t *testing.T) {
	for note, want := range map[string]string{`{"version":3}`: "has version 3", `{"vers`: "is damaged", "": "is damaged"} {
		s := newSite(t, ledger.Limits{})
		s.must(os.WriteFile(filepath.Join(s.dir, ".out.csv.note"), []byte(note), 0o600))
		if _, err := s.open().out.Begin(t.Context(), nil); fault.Classify(err) != fault.NeedsPerson || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", note, err, want)
		}
	}
}

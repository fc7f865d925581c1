package ledger_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/mapping/rules/dates"
	"kafka-adapter/internal/work"
)

// wholeSite has a series for each partition. Its files are gzip, and end in a count and in the sum of half of each offset.
func wholeSite(t *testing.T, limits ledger.Limits) *site {
	limits.By = true
	s := newSite(t, limits)
	s.extras = wrap.Extras{Gzip: true, Labelled: true, Totals: []string{"half"}, Trailer: func(p wrap.Place, held format.Tally) ([]byte, error) {
		return fmt.Appendf(nil, "T %s %d %s\n", p.By, held.Records, held.Totals.Spell(0)), nil
	}}
	return s
}

func (s *site) label(p work.Partition, offset int64) []byte {
	if !s.extras.Labelled {
		return nil
	}
	return wrap.Label{By: fmt.Sprint("p", p.Index), Totals: format.Totals{decimal.New(offset*50, -2)}}.Append(nil)
}

// cutTrailer checks a file's trailer against its rows.
func (s *site) cutTrailer(content string) string {
	rows, trailer, _ := strings.Cut(content, "T ")
	var cents, count int
	for _, row := range strings.Fields(rows)[1:] {
		cents, count = cents+50*int(row[2]-'0'), count+1
		if row[0] != trailer[1] {
			s.Errorf("%s is in the wrong series: %q", row, content)
		}
	}
	if want := fmt.Sprintf("%d %d.%02d\n", count, cents/100, cents%100); trailer[3:] != want {
		s.Errorf("the trailer of %q should end in %q", content, want)
	}
	return rows
}

func (s *site) gunzip(data []byte) []byte {
	r, err := gzip.NewReader(bytes.NewReader(data))
	s.must(err)
	plain, err := io.ReadAll(r)
	s.must(err)
	return plain
}

func TestACrashAtEachStepKeepsSeriesTrailersAndGzipRight(t *testing.T) {
	appended := newSite(t, ledger.Limits{})
	appended.extras.Gzip = true
	for kind, s := range map[string]*site{"series": wholeSite(t, ledger.Limits{Records: 3}), "appended": appended} {
		for step, left := range crashes(s) {
			t.Run(kind+"/"+step, func(t *testing.T) {
				left.TB = t
				left.start(p0, p1).finish(9)
				left.holdsOnce(9)
				names, _ := left.visible()
				numbers := map[string]int{}
				for _, name := range names {
					if parts := strings.Split(name, "-"); len(parts) == 4 {
						numbers[parts[1]]++
						if parts[3] != fmt.Sprintf("%06d.csv", numbers[parts[1]]) {
							t.Errorf("the numbers have a gap: %q", names)
						}
					}
				}
			})
		}
	}
}

func TestAGzipWriteThatIsCutAtAnyByteLeavesAWholeFile(t *testing.T) {
	s := newSite(t, ledger.Limits{})
	s.extras.Gzip = true
	all := crashes(s)
	earlier, err := os.ReadFile(all["open"].path())
	s.must(err)
	whole, err := os.ReadFile(all["prepare~"].path())
	s.must(err)
	for size := len(earlier); size <= len(whole); size += 17 {
		left := all["prepare~"].crash()
		left.must(os.WriteFile(left.path(), whole[:size], 0o600))
		left.start(p0, p1).finish(9)
		left.holdsOnce(9)
	}
}

func TestANewOwnerPublishesSeriesThatItNeverWritesTo(t *testing.T) {
	s := wholeSite(t, ledger.Limits{Records: 100})
	p := s.start(p0, p1)
	p.commit(3)
	p.fail(5)
	left := s.crash()
	left.start(p1)
	left.holdsOnce(3)
}

func TestACrashWhileAFileIsCompressedNeitherLosesNorDoublesIt(t *testing.T) {
	s := wholeSite(t, ledger.Limits{Records: 2})
	p := s.start(p0, p1)
	var before *site
	p.store = func(offsets work.Offsets) error {
		before = s.crash()
		before.stored = offsets
		return nil
	}
	p.commit(2)
	names, _ := s.visible()
	packed, err := os.ReadFile(filepath.Join(s.dir, names[0]))
	s.must(err)
	for _, removed := range []bool{false, true} {
		left := before.crash()
		part := filepath.Join(left.dir, ".out.csv.roll.000001.part")
		left.must(os.WriteFile(part+".gz", packed, 0o600))
		if removed {
			left.must(os.Remove(part))
		}
		left.start(p0, p1).finish(4)
		left.holdsOnce(4)
	}
}

func TestTheNoteOfVersion2IsUnderstood(t *testing.T) {
	s := wholeSite(t, ledger.Limits{Records: 3})
	s.stored = work.Offsets{p0: {Offset: 2}, p1: {Offset: 2}}
	s.must(os.CopyFS(s.dir, os.DirFS(filepath.Join("testdata", "version2"))))
	s.start(p0, p1).finish(9)
	s.holdsOnce(9)
}

func TestOneOpenFileTooManyClosesTheOldest(t *testing.T) {
	s := wholeSite(t, ledger.Limits{Records: 100})
	out := s.open().out
	var u work.Unit
	for i := range ledger.MaxOpen + 1 {
		s.must(u.Write(out, p0, append(wrap.Label{By: fmt.Sprint(i)}.Append(nil), "row\n"...)))
	}
	s.must(u.Commit(t.Context()))
	if _, got := s.visible(); !slices.Equal(got, []string{heading + "row\nT 0 1 0\n"}) {
		t.Errorf("the visible files hold %q", got)
	}
}

func TestTheClockClosesEverySeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := wholeSite(t, ledger.Limits{Every: time.Hour})
		s.start(p0, p1).commit(2)
		time.Sleep(61 * time.Minute)
		s.holdsOnce(2)
	})
}

func TestPeriodsFollowTheClocksOfTheZone(t *testing.T) {
	berlin, err := dates.Zone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		every     time.Duration
		now, want string
	}{
		{24 * time.Hour, "2026-03-29T12:00:00Z", "2026-03-29T00:00:00+01:00 23h0m0s"},
		{24 * time.Hour, "2026-10-25T22:30:00Z", "2026-10-25T00:00:00+02:00 25h0m0s"},
		{time.Hour, "2026-10-25T00:30:00Z", "2026-10-25T02:00:00+02:00 1h0m0s"},
		{time.Hour, "2026-10-25T01:30:00Z", "2026-10-25T02:00:00+01:00 1h0m0s"},
	} {
		now, _ := time.Parse(time.RFC3339, c.now)
		start, until := ledger.Limits{Every: c.every, Zone: berlin}.Period(now)
		if got := start.Format(time.RFC3339) + " " + until.Sub(start).String(); got != c.want {
			t.Errorf("at %s: got %s, want %s", c.now, got, c.want)
		}
	}
}

func TestASeriesOverTheLimitIsBadDataAndKnownOnesGoOn(t *testing.T) {
	s := wholeSite(t, ledger.Limits{Records: 1})
	numbers := map[string]int{}
	for i := range ledger.MaxSeries - 1 {
		numbers[fmt.Sprint(i)] = 1
	}
	note, err := json.Marshal(map[string]any{"version": 2, "numbers": numbers})
	s.must(err)
	s.must(os.WriteFile(filepath.Join(s.dir, ".out.csv.roll.note"), note, 0o600))
	out := s.open().out
	write := func(by string) error {
		var u work.Unit
		defer u.Rollback()
		s.must(u.Write(out, p0, append(wrap.Label{By: by}.Append(nil), "row\n"...)))
		return u.Commit(t.Context())
	}
	s.must(write("last"))
	if err := write("over"); !fault.IsData(err) || !strings.Contains(err.Error(), "limit of 10000") {
		t.Errorf("got %v", err)
	}
	s.must(write("7"))
	if names, _ := s.visible(); len(names) != 2 || !strings.HasSuffix(names[0], "-000002.csv") {
		t.Errorf("the visible files are %q", names)
	}
}

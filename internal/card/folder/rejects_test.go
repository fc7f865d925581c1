package folder

import (
	"bufio"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/work"
)

// rejecting returns a life that has mapped all files into one unit, and rejected the first line of each.
func rejecting(t *testing.T, site string) (*life, *work.Unit) {
	l := live(t, site, "inbox/*.csv", "outbox")
	l.source.Failed = filepath.Join(site, "failed")
	files, err := l.source.Present(t.Context())
	must(t, err)
	u := new(work.Unit)
	for i := range files {
		must(t, l.source.Unpack(u, &files[i], func(content *card.Content) (int64, error) {
			line, err := bufio.NewReader(content.Bytes).ReadString('\n')
			must(t, err)
			return 0, content.Keep(&format.Verdict{Rejected: errors.New("bad"), Save: func(w io.Writer) error {
				_, err := io.WriteString(w, line)
				return err
			}})
		}))
	}
	u.Enlist(l.source.Through(int64(len(files))))
	return l, u
}

func TestRejectedPartsAppearOnceAndOnlyAfterTheirCommit(t *testing.T) {
	site := newSite(t)
	l, u := rejecting(t, site)
	left := map[string]string{"killed while mapping": crash(t, site)}

	committer, offsets := l.source.Through(3).Progress()
	must(t, committer.Check(&work.Progress{Offsets: offsets}))
	left["killed in the commit"] = crash(t, site)
	u.Rollback()
	l.end()
	left["the commit failed"] = site

	for name, site := range left {
		failed := filepath.Join(site, "failed", "*.csv")
		if got := rowsIn(t, failed); got != "" {
			t.Errorf("%s: %q are visible without a commit", name, got)
		}
		l, u := rejecting(t, site)
		must(t, u.Commit(t.Context()))
		l.end()
		hidden, err := filepath.Glob(filepath.Join(site, "inbox", hiddenFolder, rejectsPrefix+"*", "*"))
		must(t, err)
		notes, err := filepath.Glob(failed + noteSuffix)
		must(t, err)
		if got := rowsIn(t, failed); got != "a1 b1 c1" || len(notes) != 3 || len(hidden) > 0 {
			t.Errorf("%s: failed holds %q and %q, and %q are hidden", name, got, notes, hidden)
		}
		if tally := l.source.tally; tally.Failed.Load() != 3 || tally.Empty.Load() != 0 {
			t.Errorf("%s: %d count as failed, and %d as empty", name, tally.Failed.Load(), tally.Empty.Load())
		}
	}
}

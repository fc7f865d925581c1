package ledger_test

import (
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
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/test/testkit"
	"kafka-adapter/internal/work"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const heading = "id\n"

var (
	p0, p1      = work.Partition{Topic: "orders"}, work.Partition{Topic: "orders", Index: 1}
	errInjected = errors.New("injected failure")
	// kinds are the two kinds of output. Three records to a file make commits end in the middle of one.
	kinds = map[string]ledger.Limits{"appended": {}, "rolled": {Records: 3}}
)

func eachKind(t *testing.T, test func(*testing.T, ledger.Limits)) {
	for name, limits := range kinds {
		t.Run(name, func(t *testing.T) { test(t, limits) })
	}
}

// site is a folder and a group's offsets: all that outlasts a process.
type site struct {
	testing.TB
	dir      string
	mapName  string
	limits   ledger.Limits
	extras   wrap.Extras
	stored   work.Offsets
	warnings testkit.Buffer
}

func newSite(t testing.TB, limits ledger.Limits) *site {
	return &site{TB: t, dir: t.TempDir(), mapName: "orders", limits: limits, stored: work.Offsets{p0: {}, p1: {}}}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path() string { return filepath.Join(s.dir, "out.csv") }

// crash returns what would be left if every process were killed now.
func (s *site) crash() *site {
	left := newSite(s.TB, s.limits)
	left.stored, left.extras = maps.Clone(s.stored), s.extras
	s.must(os.CopyFS(left.dir, os.DirFS(s.dir)))
	return left
}

// visible returns the names and the contents of the files that a partner sees.
func (s *site) visible() (names, contents []string) {
	entries, err := os.ReadDir(s.dir)
	s.must(err)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			data, err := os.ReadFile(filepath.Join(s.dir, entry.Name()))
			s.must(err)
			if s.extras.Gzip && len(data) > 0 {
				data = s.gunzip(data)
			}
			names, contents = append(names, entry.Name()), append(contents, string(data))
		}
	}
	return names, contents
}

// rows returns the rows of those files, each of which must be whole.
func (s *site) rows() (rows []string) {
	s.Helper()
	_, contents := s.visible()
	for _, content := range contents {
		if s.extras.Trailer != nil {
			content = s.cutTrailer(content)
		}
		body, headed := strings.CutPrefix(content, heading)
		lines := strings.Fields(body)
		if rolls := s.limits.Records > 0; content != "" && (!headed || !strings.HasSuffix(content, "\n")) || rolls && (len(lines) == 0 || len(lines) > int(s.limits.Records)) {
			s.Errorf("a file holds %q", content)
		}
		rows = append(rows, lines...)
	}
	return rows
}

// holdsOnce checks that the files have the first so many messages of both partitions, once and in order.
func (s *site) holdsOnce(count int64) {
	s.Helper()
	var want []string
	for _, p := range []work.Partition{p0, p1} {
		for offset := range count {
			want = append(want, row(p, offset))
		}
	}
	got := s.rows()
	slices.SortStableFunc(got, func(a, b string) int { return int(a[0]) - int(b[0]) })
	if !slices.Equal(got, want) || s.warnings.String() != "" {
		s.Errorf("the files hold %q, want %q; warnings: %s", got, want, &s.warnings)
	}
}

func row(p work.Partition, offset int64) string { return fmt.Sprintf("%d@%d", p.Index, offset) }

// process is a member of the group. It is its own input and committer.
type process struct {
	*site
	out        *ledger.Writer
	partitions []work.Partition
	reached    work.Offsets
	// store, if set, takes the place of storing all offsets.
	store func(work.Offsets) error
	// body, if set, takes the place of a row.
	body func(work.Partition, int64) []byte
}

func (s *site) open() *process { return s.openAt(s.path()) }

func (s *site) openAt(path string) *process {
	plain := wrap.Maker(func() format.Envelope { return format.Frame{Head: []byte(heading)} })
	p := &process{site: s, out: ledger.New(path, ledger.Options{
		Roll: s.limits, Envelopes: plain.With(&s.extras), Map: s.mapName, Warn: func(text string) { fmt.Fprintln(&s.warnings, text) },
	})}
	s.Cleanup(func() { _ = p.out.Close() })
	return p
}

func (s *site) start(partitions ...work.Partition) *process {
	p := s.open()
	p.claim(partitions...)
	return p
}

func (p *process) claim(partitions ...work.Partition) {
	p.Helper()
	p.partitions, p.reached = partitions, work.Offsets{}
	for _, partition := range partitions {
		p.reached[partition] = p.stored[partition]
	}
	p.must(p.out.Resume(p.Context(), work.Takeover{Reader: "group g", Starts: maps.Clone(p.reached), Load: p.load}))
}

// takeover is that of both partitions by a group.
func (s *site) takeover(group string) work.Takeover {
	return work.Takeover{Reader: "group " + group, Starts: maps.Clone(s.stored), Load: s.load}
}

// resume returns how a takeover by a group ends.
func (p *process) resume(group string) error { return p.out.Resume(p.Context(), p.takeover(group)) }

// refused checks that an error has a class, and some pieces in its text or its fix.
func (s *site) refused(err error, class fault.Class, pieces ...string) {
	s.Helper()
	for _, piece := range pieces {
		if fault.Classify(err) != class || !strings.Contains(fault.Describe(err), piece) {
			s.Fatalf("got %v (%s), want %q", err, fault.HintOf(err), piece)
		}
	}
}

// addKeep takes the way out that a refusal names.
func (s *site) addKeep(refusal error) {
	s.Helper()
	_, note, _ := strings.Cut(fault.HintOf(refusal), `the line "keep" to `)
	text, err := os.ReadFile(note)
	s.must(err)
	s.must(os.WriteFile(note, append(text, "keep\n"...), 0o600))
}

func (s *site) load(context.Context, []work.Partition) (work.Offsets, error) { return s.stored, nil }

func (p *process) record(partition work.Partition, offset int64) []byte {
	if p.body != nil {
		return p.body(partition, offset)
	}
	return append(p.label(partition, offset), row(partition, offset)+"\n"...)
}

// read queues a row for each message before an offset, from its partitions in turn.
func (p *process) read(end int64) *work.Unit {
	u := new(work.Unit)
	p.Cleanup(u.Rollback)
	for offset := range end {
		for _, partition := range p.partitions {
			if p.reached[partition].Offset == offset {
				p.must(u.Write(p.out, partition, p.record(partition, offset)))
				p.reached[partition] = work.Position{Offset: offset + 1}
			}
		}
	}
	u.Enlist(p)
	return u
}

func (p *process) commit(end int64) {
	p.Helper()
	p.must(p.read(end).Commit(p.Context()))
}

// finish reads on to an offset, and stops cleanly.
func (p *process) finish(end int64) {
	p.Helper()
	p.commit(end)
	p.must(p.out.Close())
}

// fail writes rows, and then stores only the offsets of some partitions.
func (p *process) fail(end int64, stored ...work.Partition) {
	p.Helper()
	p.store = func(offsets work.Offsets) error {
		for _, partition := range stored {
			p.stored[partition] = offsets[partition]
		}
		return errInjected
	}
	if err := p.read(end).Commit(p.Context()); !errors.Is(err, errInjected) {
		p.Fatalf("the commit returned %v", err)
	}
	p.store = nil
}

func (p *process) Progress() (work.Committer, work.Offsets)  { return p, maps.Clone(p.reached) }
func (*process) Settle(bool)                                 {}
func (*process) Begin(context.Context, *work.Progress) error { return nil }

func (p *process) Check(progress *work.Progress) error {
	progress.Reader, progress.From = "group g", maps.Clone(p.stored)
	return nil
}

func (p *process) Commit(_ context.Context, progress *work.Progress) (bool, error) {
	if p.store != nil {
		if err := p.store(progress.Offsets); err != nil {
			return false, err
		}
	}
	maps.Copy(p.stored, progress.Offsets)
	p.out.Stored(progress.Offsets)
	return true, nil
}

func TestAnAppendedFileIsASink(t *testing.T) {
	cardtest.RunOutput(t, func(t *testing.T) cardtest.Subject {
		p := newSite(t, ledger.Limits{}).open()
		return cardtest.Subject{
			Add:  func(u *work.Unit, line string) error { return u.Write(p.out, p0, []byte(line+"\n")) },
			Read: func() []string { return lines(p.path()) },
		}
	})
}

// A rolled file shows only after its offsets, so the suite looks at the one that is open.
func TestTheOpenRolledFileIsASink(t *testing.T) {
	cardtest.RunOutput(t, func(t *testing.T) cardtest.Subject {
		p := newSite(t, ledger.Limits{Records: 100}).open()
		return cardtest.Subject{
			Add: func(u *work.Unit, line string) error {
				return u.Write(p.out, p0, []byte(line+"\n"))
			},
			Read: func() []string { return lines(filepath.Join(p.dir, ".out.csv.roll.000001.part")) },
		}
	})
}

func lines(path string) (all []string) {
	data, _ := os.ReadFile(path) // a missing file has none
	for line := range strings.Lines(strings.TrimPrefix(string(data), heading)) {
		all = append(all, strings.TrimSuffix(line, "\n"))
	}
	return all
}

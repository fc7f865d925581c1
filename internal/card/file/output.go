package file

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// output is a card that writes a file, or a series of them.
type output struct {
	spec       *card.Spec
	path       string
	appends    bool
	overwrites bool // it may replace an earlier run's file
	roll       ledger.Limits
	whole      wholeRules
}

// rolls reports whether the card writes a series of files.
func (out *output) rolls() bool { return out.roll != ledger.Limits{} }

func (out *output) Traits() card.Traits {
	if out.rolls() {
		return card.Traits{Location: out.path, Writes: ledger.SampleNames(out.path, out.roll), Hidden: true}
	}
	return card.Traits{Location: out.path, Writes: []string{out.path}}
}

// Review implements card.Reviewer.
func (out *output) Review(d *card.Deck) error {
	for _, other := range card.Own[*output](d) {
		if other.spec.Number < out.spec.Number && safefile.Same(other.path, out.path) {
			return out.spec.Blame(out.errWrittenTwice())
		}
	}
	if read := d.First().Reads; out.appends && d.BurstScope && read != "" && safefile.Same(read, out.path) {
		return out.spec.Blame(fault.Refuse("it appends to the file that input 1 reads, which would never end", "write to another file"))
	}
	if d.Scheduled {
		return out.spec.Blame(out.reviewScheduled(d))
	}
	return nil
}

// reviewScheduled has the card say what a time does with the file of the time before.
func (out *output) reviewScheduled(d *card.Deck) error {
	switch {
	case out.overwrites && d.First().Unpacks:
		return fault.Refuse("each file of a folder commits by itself, and would overwrite the records of the one before", "use roll or append: true")
	case out.overwrites || out.appends || out.rolls() || isPipe(out.path):
		return nil
	}
	return fault.Refuse("a schedule writes "+out.path+" again and again", "add roll: for a series of files, append: true, or overwrite: true")
}

func (out *output) errWrittenTwice() error {
	return fault.Refuse("an earlier card writes "+out.path+" too", "give each card a file of its own")
}

func (out *output) Check(ctx context.Context, env *card.Env) error {
	_, err := out.Writer(ctx, env)
	return err
}

// Guard implements card.Guard.
func (out *output) Guard(env *card.Env) error { return guardOf(env).checkCard(out) }

// Writer implements card.Writable.
func (out *output) Writer(ctx context.Context, env *card.Env) (card.Writer, error) {
	w := newWriter(out.spec, env)
	w.path, w.roll, w.whole = out.path, out.roll, out.whole
	switch {
	case out.rolls():
		return w, out.openRolled(w)
	case env.Purpose == card.Test:
		w.use(New(out.path, Options{Append: true, Envelopes: out.envelopes(w, isPipe(out.path))}))
		w.replaces = out.whole.framed() // even a file without a record has them
		return w, nil
	}
	return w, out.openPlain(ctx, w)
}

// openPlain readies a file that is replaced or appended to.
func (out *output) openPlain(ctx context.Context, w *writer) error {
	afresh := out.overwrites && w.env.Deck.Scheduled
	appends, piped := out.appends || w.env.Watch && !afresh, isPipe(out.path)
	if f := out.spec.Format; w.env.Watch && !afresh && out.spec.Rules && f.Document && !f.Opaque && !piped {
		return fault.Refuse("a file of the format "+f.Name+" holds one document, and a watch would append one for each burst",
			"add roll: for a file each, with root: for one element around many; format: text with toXML in the rule writes a document on each line")
	}
	w.appends = appends
	if out.whole.framed() && (appends || piped) {
		return errNoEnd
	}
	envelopes := out.envelopes(w, piped)
	file := New(out.path, Options{
		Append:    appends,
		Afresh:    afresh,
		Envelopes: envelopes,
		Warn:      w.env.Warn,
		// A run that overlaps this one may have written the file since the start.
		CheckReplace: func() error { return card.About(out.spec, out.Guard(w.env)) },
	})
	w.use(file)
	w.replaces = !appends
	if err := checkWritable(out.path); err != nil || !appends || piped {
		return err
	}
	// Each commit looks at the file again. This look finds a wrong one before anything is read.
	look := func(size int64) (err error) {
		file.found, err = envelopes.Continue(out.path, size, nil)
		return err
	}
	w.noted = noteAppended(w.env, out, out.path, envelopes)
	if w.noted != nil {
		w.route = w.noted
		return w.noted.Inspect(ctx, look)
	}
	if info, err := os.Stat(out.path); err == nil {
		return look(info.Size())
	}
	return nil
}

// openRolled readies a series of files.
func (out *output) openRolled(w *writer) error {
	tested := w.env.Purpose == card.Test
	if info, err := os.Stat(out.path); err == nil && !info.Mode().IsRegular() && !tested {
		return fault.Hint(fault.New(fault.Usage, "%s is a folder or a device", out.path), "roll needs a file's name to number, such as outbox/invoices.csv")
	}
	w.rolls = true
	if !w.env.Live() {
		// A test compares records, so it gets each as a document and without a root.
		file := New(out.path, Options{Append: tested, Envelopes: out.envelopes(w, tested)})
		file.series = true
		w.route = file
		if !tested {
			w.shown = &shownSeries{card: out, like: file, now: w.env.Now()}
		}
		return nil
	}
	w.noted = ledger.New(out.path, ledger.Options{
		Roll: out.roll, Envelopes: out.envelopes(w, false), Counter: out.spec.Counter(w.env),
		Map: w.env.Name, Warn: w.env.Warn,
	})
	w.route = w.noted
	if err := w.noted.Usable(); err != nil {
		return err
	}
	if !notesOf(w.env).add(out, w.noted) {
		return out.errWrittenTwice()
	}
	return nil
}

// shownSeries stands in for rolled files in a dry run, which shows each series as one file.
type shownSeries struct {
	card  *output
	like  *File
	now   time.Time
	files sync.Map // by series
}

func (s *shownSeries) route(by string) work.Route {
	if file, ok := s.files.Load(by); ok {
		return file.(*File)
	}
	by, name := strings.Clone(by), s.card.path
	started, _ := s.card.roll.Period(s.now)
	place := wrap.Place{By: by, Number: 1, Started: started}
	if s.card.roll.By {
		name = ledger.SampleName(name, s.card.roll, place)
	}
	file := New(name, s.like.options)
	file.series, file.found = true, s.like.Found()
	if file.found != nil {
		file.found.Place = place
	}
	s.files.Store(by, file)
	return file
}

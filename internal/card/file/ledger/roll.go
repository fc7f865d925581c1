package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/safefile"
)

// retryTime is how soon a sealed file that could not be published is tried again.
const retryTime = time.Second

// Limits close a rolled file, whichever is reached first. Zero is no limit.
type Limits struct {
	// Every divides the clock into periods. A file holds what was written in one.
	Every   time.Duration
	Records int64
	Size    int64
	// Zone is that of Every and of the time in names. Nil is UTC.
	Zone *time.Location
	// By says that each record has a wrap.Label, which names its series.
	By bool
}

// pathOf returns where a file of the note is now.
func (o *Writer) pathOf(f *file) string {
	if !o.rolls() {
		return o.path
	}
	return o.beside(fmt.Sprintf("%06d.part", f.Sequence))
}

var partName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\..+\.roll\.)\d+\.part(\.gz)?$`) })

// noteOfPart returns the name of a hidden rolled file's note, or "" for any other name.
func noteOfPart(name string) string {
	if !strings.HasPrefix(name, ".") || !partName().MatchString(name) {
		return ""
	}
	return partName().ReplaceAllString(name, "${1}note")
}

// full reports whether f cannot take a further record of some size.
func (l Limits) full(f *file, size int) bool {
	return l.Records > 0 && f.Records >= l.Records || l.Size > 0 && f.Records > 0 && f.Size+int64(size+len(f.Epilogue)) > l.Size
}

func (f *file) overdue() bool { return !f.Until.IsZero() && !time.Now().Before(f.Until) }

// startSeries writes the first note, whose numbers follow those of any files that an earlier one has left.
func (o *Writer) startSeries() error {
	entries, err := os.ReadDir(filepath.Dir(o.path))
	if err != nil {
		return err
	}
	extension := gz.Extension(o.path)
	stem := strings.TrimSuffix(filepath.Base(o.path), extension) + "-"
	for _, entry := range entries {
		name := entry.Name()
		if noteOfPart(name) == filepath.Base(o.beside("note")) {
			return errLostItsNote(filepath.Join(filepath.Dir(o.path), name))
		}
		stamp, number, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(name, stem), extension), "-")
		var sequence int
		if _, err := fmt.Sscanf(number, "%d", &sequence); err == nil && strings.HasPrefix(name, stem) {
			if at, err := time.Parse(stampLayout, stamp); err == nil {
				o.note.Sequence, o.note.Stamp = sequence, at // the entries are sorted
			}
		}
	}
	return o.save()
}

// repairRolled takes back what a commit wrote and did not note. Hidden files have no other writer.
func (o *Writer) repairRolled() error {
	n := o.note
	last := n.Sequence
	for exists(o.pathOf(&file{Sequence: last + 1})) {
		last++
	}
	for ; last > n.Sequence; last-- {
		if err := os.Remove(o.pathOf(&file{Sequence: last})); err != nil {
			return err
		}
	}
	noted := len(n.Files)
	for _, f := range slices.Clone(n.Files) {
		info, err := os.Stat(o.pathOf(f))
		switch {
		case errors.Is(err, fs.ErrNotExist) && exists(o.packedPath(f)):
			err = nil // it lacks only its name
		case errors.Is(err, fs.ErrNotExist):
			if !f.Sealed || len(f.Spans) > 0 { // or else it was published just before a crash
				o.warn("someone has removed %s, which held %d records", o.pathOf(f), f.Records)
			}
			n.Files, err = slices.DeleteFunc(n.Files, func(other *file) bool { return other == f }), nil
		case err != nil:
		case info.Size() > f.Size:
			err = safefile.Cut(o.pathOf(f), f.Size)
		case info.Size() < f.Size && !slices.ContainsFunc(f.Spans, isVoid):
			err = fault.Mark(fault.NeedsPerson, fault.Hint(fmt.Errorf("someone has shortened %s", o.pathOf(f)), "restore it, or move it away"))
		}
		if err != nil {
			return err
		}
	}
	if len(n.Files) < noted {
		return o.save()
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// reopen returns a rolled file's envelope, or nil if the file is that of a map which writes another kind.
func (o *Writer) reopen(f *file) *wrap.File {
	if o.former || len(f.Envelope) == 0 && len(f.Preamble)+len(f.Epilogue) > 0 {
		return nil
	}
	wrapped := o.options.Envelopes.Restore(f.Envelope)
	if wrapped != nil {
		wrapped.Place = o.placeOf(f)
	}
	return wrapped
}

func (f *file) tally() format.Tally { return format.Tally{Records: f.Records, Totals: f.Totals} }

// setClock has tick called when a file may be ready to publish.
func (o *Writer) setClock() {
	var delays []time.Duration
	for _, f := range o.note.Files {
		switch {
		case f.Sealed:
			delays = append(delays, retryTime)
		case !f.Until.IsZero():
			// A timer does not follow the wall clock when that is set, or the machine sleeps.
			delays = append(delays, min(max(time.Until(f.Until), lockPoll), time.Minute))
		}
	}
	if len(delays) > 0 {
		o.tickIn(slices.Min(delays))
	}
}

func (o *Writer) tickIn(delay time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.clock != nil {
		o.clock.Stop()
	}
	if !o.closed {
		o.clock = time.AfterFunc(delay, o.tick)
	}
}

func (o *Writer) stopClock() {
	o.mu.Lock()
	o.closed = true
	if o.clock != nil {
		o.clock.Stop()
	}
	o.mu.Unlock()
	o.ticks.Wait()
}

// tick closes the open files whose period is over, and publishes what it can.
func (o *Writer) tick() {
	o.mu.Lock()
	if o.closed {
		o.mu.Unlock()
		return
	}
	o.ticks.Add(1)
	o.mu.Unlock()
	defer o.ticks.Done()

	ctx, cancel := context.WithTimeout(context.Background(), retryTime)
	defer cancel()
	err := o.acquire(ctx)
	if err == nil {
		changed := time.Since(o.began) > startGrace && o.abandonDoubts()
		for _, f := range o.note.Files {
			if !f.Sealed && f.overdue() {
				f.Sealed, changed = true, true
			}
		}
		if changed {
			err = o.save()
		}
		if err == nil {
			err = o.publishSealed()
		}
		err = o.failure(err)
		o.release()
	}
	if err != nil {
		o.tickIn(retryTime)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		o.report(err)
	}
}

// report warns of a failure to publish, unless it was the last one too.
func (o *Writer) report(err error) {
	text := ""
	if err != nil {
		text = fault.Describe(err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if text != "" && text != o.reported {
		o.options.Warn(text + "; a finished file stays hidden until that succeeds")
	}
	o.reported = text
}

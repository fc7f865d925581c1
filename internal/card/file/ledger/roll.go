package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/safefile"
)

const (
	stampLayout = "20060102T150405Z"
	// sequences is how many numbers fit in a name.
	sequences = 999_999
	// retryTime is how soon a sealed file that could not be published is tried again.
	retryTime = time.Second
)

// Limits close a rolled file, whichever is reached first. Zero is no limit.
type Limits struct {
	// Every divides the clock, in UTC, into periods. A file holds what was written in one.
	Every   time.Duration
	Records int64
	Size    int64
}

// pathOf returns where a file of the note is now.
func (o *Output) pathOf(f *file) string {
	if !o.rolls() {
		return o.path
	}
	return o.beside(fmt.Sprintf("%06d.part", f.Sequence))
}

// publicPath returns the name that a rolled file gets.
func (o *Output) publicPath(f *file) string {
	return rolledName(o.path, fmt.Sprintf("%s-%06d", f.Stamp.Format(stampLayout), (f.Sequence-1)%sequences+1))
}

func rolledName(path, label string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + "-" + label + extension
}

// NameParts returns what all names of a series share. The date, the time and the number stand between them.
func NameParts(path string) []string {
	return strings.Split(rolledName(path, "\x00T\x00Z-\x00"), "\x00")
}

// SampleNames returns names that the files of a series may get, with each digit in each place of their number.
func SampleNames(path string) []string {
	stamp := time.Now().UTC().Format(stampLayout)
	names := []string{rolledName(path, stamp+"-000001")}
	for _, digit := range "0123456789" {
		names = append(names, rolledName(path, stamp+"-"+strings.Repeat(string(digit), 6)))
	}
	return names
}

// addFile notes a new rolled file. Its name sorts after all before it, even if the clock was set back.
func (o *Output) addFile(preamble, epilogue []byte) *file {
	n, now := o.note, time.Now().UTC()
	f := &file{Stamp: now.Truncate(time.Second), Preamble: preamble, Epilogue: epilogue}
	if every := o.options.Roll.Every; every > 0 {
		f.Stamp = now.Truncate(every)
		f.Until = f.Stamp.Add(every)
	}
	if n.Sequence > 0 && n.Sequence%sequences == 0 {
		n.Stamp = n.Stamp.Add(time.Second)
	}
	if f.Stamp.Before(n.Stamp) {
		f.Stamp = n.Stamp
	}
	n.Sequence, n.Stamp = n.Sequence+1, f.Stamp
	f.Sequence, n.Files = n.Sequence, append(n.Files, f)
	return f
}

// full reports whether f cannot take a further record of some size.
func (l Limits) full(f *file, size int) bool {
	return l.Records > 0 && f.Records >= l.Records || l.Size > 0 && f.Records > 0 && f.Size+int64(size+len(f.Epilogue)) > l.Size
}

func (f *file) overdue() bool { return !f.Until.IsZero() && !time.Now().Before(f.Until) }

func (o *Output) seal() {
	if f := o.note.open(); f != nil && o.rolls() {
		f.Sealed = true
	}
}

// startSeries writes the first note, whose numbers follow those of any files that an earlier one has left.
func (o *Output) startSeries() error {
	entries, err := os.ReadDir(filepath.Dir(o.path))
	if err != nil {
		return err
	}
	extension := filepath.Ext(o.path)
	stem := strings.TrimSuffix(filepath.Base(o.path), extension) + "-"
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, filepath.Base(o.beside(""))) && strings.HasSuffix(name, ".part") {
			return fault.Mark(fault.NeedsPerson, fault.Hint(fmt.Errorf("%s has lost its note", name),
				"it holds rows that are committed: check its end, and give it a name without the dot"))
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
func (o *Output) repairRolled() error {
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

// publishSealed gives the finished files their names. One with rows in doubt holds up those after it.
func (o *Output) publishSealed() error {
	n := o.note
	waiting := len(n.Files)
	for len(n.Files) > 0 && n.Files[0].Sealed && len(n.Files[0].Spans) == 0 {
		if err := o.publish(n.Files[0]); err != nil {
			return err
		}
		n.Files = n.Files[1:]
	}
	if len(n.Files) == waiting {
		return nil
	}
	return o.save()
}

func (o *Output) publish(f *file) error {
	hidden, public := o.pathOf(f), o.publicPath(f)
	if f.Records == 0 {
		return os.Remove(hidden)
	}
	if exists(public) {
		return fault.Mark(fault.NeedsPerson, fault.Hint(fmt.Errorf("%s exists already", public), "move it away"))
	}
	if epilogue := o.epilogueOf(f); len(epilogue) > 0 {
		part, err := safefile.Append(hidden)
		if err != nil {
			return err
		}
		_, err = part.Write(epilogue)
		if err = cmp.Or(err, part.Sync(), part.Publish()); err != nil {
			return err // the next to take the lock cuts it back
		}
	}
	return safefile.Reveal(hidden, public)
}

// reopen returns a rolled file's envelope, or nil if the file is that of a map which writes another kind.
func (o *Output) reopen(f *file) *wrap.File {
	if len(f.Envelope) == 0 && len(f.Preamble)+len(f.Epilogue) > 0 {
		return nil
	}
	return o.options.Envelopes.Restore(f.Envelope)
}

// epilogueOf asks the envelope again if it can, since rows may have been cut out after the last commit.
func (o *Output) epilogueOf(f *file) []byte {
	if wrapped := o.reopen(f); wrapped != nil {
		return wrapped.End(f.tally())
	}
	return f.Epilogue
}

func (f *file) tally() format.Tally { return format.Tally{Records: f.Records} }

// setClock has tick called when a file may be ready to publish.
func (o *Output) setClock() {
	switch files := o.note.Files; {
	case len(files) == 0:
	case files[0].Sealed:
		o.tickIn(retryTime)
	case !files[0].Until.IsZero():
		// A timer does not follow the wall clock when that is set, or the machine sleeps.
		o.tickIn(min(max(time.Until(files[0].Until), lockPoll), time.Minute))
	}
}

func (o *Output) tickIn(delay time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.clock != nil {
		o.clock.Stop()
	}
	if !o.closed {
		o.clock = time.AfterFunc(delay, o.tick)
	}
}

func (o *Output) stopClock() {
	o.mu.Lock()
	if o.closed = true; o.clock != nil {
		o.clock.Stop()
	}
	o.mu.Unlock()
	o.ticks.Wait()
}

// tick closes the open file if its period is over, and publishes what it can.
func (o *Output) tick() {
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
		if f := o.note.open(); f != nil && f.overdue() {
			f.Sealed, changed = true, true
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
func (o *Output) report(err error) {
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

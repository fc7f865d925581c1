package ledger

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
)

// All series of one output share its lock and its note. So a commit is judged whole, and
// whoever takes over finds every open file, even of a series that it never writes to.
const (
	// MaxOpen is how many files may be open. One more closes the oldest.
	MaxOpen = 256
	// MaxSeries is how many series there may ever be, since the note keeps the latest number of each.
	MaxSeries = 10_000
)

func (l Limits) zone() *time.Location { return cmp.Or(l.Zone, time.UTC) }

// Period returns the time that a file which is begun now is named for, and when it is closed, if the clock does that.
func (l Limits) Period(now time.Time) (start, until time.Time) {
	now = now.In(l.zone())
	if l.Every == 0 {
		return now.Truncate(time.Second), time.Time{}
	}
	_, seconds := now.Zone()
	offset := time.Duration(seconds) * time.Second
	wall := now.UTC().Add(offset).Truncate(l.Every)
	// A long period follows the wall clock, so that a day may have 23 or 25 hours.
	start, until = l.onWall(wall), l.onWall(wall.Add(l.Every))
	if l.Every > time.Hour && !start.After(now) && until.After(now) {
		return start, until
	}
	start = wall.Add(-offset).In(l.zone())
	return start, start.Add(l.Every)
}

// onWall returns the moment at which the zone's clocks show what wall does in UTC.
func (l Limits) onWall(wall time.Time) time.Time {
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, l.zone())
}

// nextFile returns the file that a series would get next. Its time is not before any other's, even if the clock was set back.
func (o *Writer) nextFile(by string) (*file, error) {
	n := o.note
	start, until := o.options.Roll.Period(time.Now())
	f := &file{Sequence: n.Sequence + 1, Stamp: start.UTC(), Until: until.UTC(), By: by}
	earliest := n.Stamp
	if n.Sequence > 0 && n.Sequence%sequences == 0 {
		earliest = earliest.Add(time.Second)
	}
	if f.Stamp.Before(earliest) {
		f.Stamp = earliest
	}
	if o.names.usual() {
		return f, nil
	}
	latest, known := n.Numbers[by]
	switch {
	case !known && len(n.Numbers) >= MaxSeries:
		return nil, fault.Hint(fault.New(fault.BadOutput, "%q would be a series over the limit of %d", by, MaxSeries),
			"roll by something that has few values, such as a partner")
	case !known && by == "":
		latest = n.Sequence
	}
	// A name is taken only if the note was lost, or if two series differ in nothing but letter case and the disk ignores that.
	for f.Number = latest + 1; ; f.Number++ {
		name, err := o.names.of(o.placeOf(f))
		f.Name = filepath.ToSlash(name)
		if err != nil || !exists(o.publicPath(f)) {
			return f, err
		}
	}
}

// addFile notes what nextFile has returned.
func (n *note) addFile(f *file) {
	n.Sequence, n.Stamp, n.Files = f.Sequence, f.Stamp, append(n.Files, f)
	if f.Name == "" {
		return
	}
	if n.Numbers == nil {
		n.Numbers = map[string]int{}
	}
	n.Numbers[f.By] = f.Number
}

func (o *Writer) placeOf(f *file) wrap.Place {
	return wrap.Place{By: f.By, Number: cmp.Or(f.Number, (f.Sequence-1)%sequences+1), Started: f.Stamp.In(o.options.Roll.zone())}
}

// open returns the file that takes the records of a series, or nil.
func (n *note) open(by string) *file {
	for _, f := range slices.Backward(n.Files) {
		if f.By == by && !f.Sealed {
			return f
		}
	}
	return nil
}

// crowded returns the oldest open file if no further one may be opened, and otherwise nil.
func (n *note) crowded() (oldest *file) {
	open := 0
	for _, f := range n.Files {
		if !f.Sealed {
			oldest = cmp.Or(oldest, f)
			open++
		}
	}
	if open < MaxOpen {
		return nil
	}
	return oldest
}

// seal closes every open rolled file.
func (o *Writer) seal() {
	for _, f := range o.note.Files {
		f.Sealed = o.rolls()
	}
}

// freeNumbers gives back the numbers of the latest files if all their rows were cut out, as a partner may check for gaps.
func (n *note) freeNumbers() {
	for _, f := range slices.Backward(n.Files) {
		if f.Sealed && f.Records == 0 && f.Number > 0 && n.Numbers[f.By] == f.Number {
			n.Numbers[f.By]--
			f.Number = 0
		}
	}
}

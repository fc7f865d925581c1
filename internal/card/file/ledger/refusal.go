package ledger

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// These are the cases in which a crash has left rows that would be doubled or stay hidden, and the note cannot settle them.
// Each names a fix, and a way out for when that is impossible.

func needsPerson(problem, fix string) error {
	return fault.Mark(fault.NeedsPerson, fault.Hint(errors.New(problem), "%s", fix))
}

// orKeep adds the way out to a fix.
func (o *Writer) orKeep(fix string) string {
	return fmt.Sprintf("%s; or, to keep the rows even if they come twice, add the line %q to %s", fix, keepMark, o.beside("note"))
}

// starts and ends list the offsets before and after a commit.
func (d doubt) starts() string { return d.offsets(func(m move) int64 { return m.From }) }
func (d doubt) ends() string   { return d.offsets(func(m move) int64 { return m.To }) }

func (d doubt) offsets(of func(move) int64) string {
	var places []string
	for _, m := range d.Moves {
		places = append(places, fmt.Sprintf("%d in %s", of(m), m.partition()))
	}
	return strings.Join(places, ", ")
}

func (d doubt) howToMove() string {
	return fmt.Sprintf("move the offsets to %s to have its rows replaced, or to %s to go on after them", d.starts(), d.ends())
}

func (o *Writer) errMoved(d doubt, p work.Partition) error {
	return needsPerson(fmt.Sprintf("the offset of %s has expired or was moved since a commit was cut short, so its rows could be written twice", p),
		o.orKeep(d.howToMove()))
}

func (o *Writer) errPartlyStored(d doubt) error {
	return needsPerson("a commit has stored only some of its offsets, and has rows that were built from several partitions", o.orKeep(d.howToMove()))
}

func (o *Writer) errPublished(d doubt, fix string) error {
	return needsPerson(fmt.Sprintf("the rows of a commit that was cut short at %s have been published since, and would be written again", d.Time.Format(time.RFC3339)),
		o.orKeep(fix))
}

func (o *Writer) errChanged(f *file) error {
	return needsPerson("it was changed or moved since a commit was cut short, so that commit's rows cannot be taken back, and would be written again",
		fmt.Sprintf("remove those rows, wherever they are now (they were %s), and then add the line %q to %s", f.voidBytes(), keepMark, o.beside("note")))
}

// voidBytes says where the void rows were written. It tells their ends, as committed rows may lie between and after them.
func (f *file) voidBytes() string {
	var runs []span
	for _, s := range f.Spans {
		switch last := len(runs) - 1; {
		case !s.Void:
		case last >= 0 && runs[last].End == s.Start:
			runs[last].End = s.End
		default:
			runs = append(runs, s)
		}
	}
	var places []string
	for _, run := range runs {
		places = append(places, bytesBetween(run.Start, run.End))
	}
	return strings.Join(places, ", ")
}

func bytesBetween(start, end int64) string {
	return fmt.Sprintf("%d bytes after the first %d", end-start, start)
}

func (o *Writer) errTorn(h tailHeader) error {
	return needsPerson("it was changed or moved since a write was cut short, so those rows cannot be taken back; the last may be incomplete, and all would be written again",
		fmt.Sprintf("remove those rows, wherever they are now (they were at most %s), and then remove %s", bytesBetween(h.Start, h.At+h.Length), o.beside("tail")))
}

func errLostItsNote(part string) error {
	return needsPerson(part+" has lost its note", "it holds rows that are committed: check its end, and give it a name without the dot")
}

func (o *Writer) errUnfinished(cause error) error {
	return fault.Mark(fault.NeedsPerson, fault.Hint(
		fault.New(fault.TargetDown, "this input was written to %s before, and rows there are unfinished: %s", o.name, cause.Error()),
		"run the map once as it was, with its earlier path, and stop it cleanly"))
}

// refuseEarlierInput stops a map whose rolled files are held up by a commit from an input that it no longer has.
// That is an outage, and needs no person, since another map of the same name may be about to settle the commit.
func (o *Writer) refuseEarlierInput(t work.Takeover) error {
	if !o.rolls() || o.options.Map == "" {
		return nil
	}
	for _, d := range o.note.Doubts {
		if f := o.note.holder(d); f != nil && d.Map == o.options.Map && !d.sharesReader(t) {
			err := fault.New(fault.TargetDown, "a crash has left rows hidden in %s, which only %s can settle", o.pathOf(f), d.Reader)
			return fault.Hint(err, "%s", o.orKeep("run the map once with its earlier input and path, and stop it cleanly"))
		}
	}
	return nil
}

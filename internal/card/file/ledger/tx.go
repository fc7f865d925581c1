package ledger

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

const (
	bufferSize = 256 << 10
	// maxShares keeps the buffer of each series from getting too small.
	maxShares = 16
)

// tx is one commit's use of a Writer. It changes the note in memory, and Publish puts that in force.
type tx struct {
	*Writer
	batch   *work.Batch
	commit  int64
	*cursor // of the latest record's series
	cursors map[string]*cursor
	record  []byte // the latest, as wrapped
	draft   *safefile.File

	counted  bool // it has taken a control number
	inRecord bool // of a rolled file
	tail     tail // of an appended file
	mingled  bool // someone else has appended meanwhile
}

// Begin implements work.Output.
func (o *Writer) Begin(ctx context.Context, b *work.Batch) (work.Tx, error) {
	if err := o.acquire(ctx); err != nil {
		return nil, err
	}
	o.used = true
	if time.Since(o.began) > startGrace {
		o.abandonDoubts()
	}
	s := &tx{Writer: o, batch: b, commit: o.note.Commits + 1, cursor: &cursor{buffer: o.spare[:0]}}
	s.cursors = map[string]*cursor{"": s.cursor}
	if o.rolls() {
		return s, nil
	}
	if err := s.beginAppended(o.note.Files[0]); err != nil {
		o.release()
		return nil, err
	}
	s.tail.header = tailHeader{Version: noteVersion, Commits: o.note.Commits, Start: s.file.Size, At: s.file.Size}
	return s, nil
}

func (s *tx) beginAppended(f *file) (err error) {
	s.wrapped, err = s.options.Envelopes.Continue(s.path, f.Size, f.Envelope)
	if err != nil {
		return err
	}
	if err := s.wrapped.Survey(s.batch, s.Writer, s.name); err != nil {
		return err
	}
	return s.failure(s.use(f))
}

func (s *tx) use(f *file) (err error) {
	s.file = f
	s.out, err = safefile.Append(s.pathOf(f))
	return err
}

func (s *tx) Stage() work.Stage {
	if s.rolls() {
		return work.Hidden
	}
	return work.Visible
}

func (s *tx) Prepare(context.Context) error {
	moves, err := s.moves(s.batch.Progress)
	if err != nil {
		return err
	}
	s.endRecord()
	for _, c := range s.cursors {
		s.cursor = c
		if err := s.finishFile(); err != nil {
			return s.failure(err)
		}
		if s.file != nil && s.options.Roll.full(s.file, 1) {
			s.file.Sealed = true
		}
	}
	n := s.note
	n.Commits = s.commit
	if s.mingled {
		s.file.markChanged(s.out.Size())
	}
	if len(moves) == 0 {
		n.keep(s.commit) // nothing will tell whether its input is read again
	} else {
		d := doubt{Commit: s.commit, Time: time.Now().UTC(), Reader: s.reader, Writer: s.id, Moves: moves, Map: s.options.Map}
		for _, p := range s.batch.Progress {
			d.State = cmp.Or(d.State, p.State)
		}
		n.Doubts = append(n.Doubts, d)
	}
	s.draft, err = n.draft(s.beside("note"))
	return s.failure(err)
}

func (s *tx) Publish(context.Context) error {
	err := s.draft.Publish()
	if errors.Is(err, safefile.ErrUnsynced) {
		// The note counts the rows by now, so writing them again from memory would double them.
		return fault.Mark(fault.InDoubt, s.failure(err))
	}
	if err != nil {
		return s.failure(err)
	}
	if s.out != nil {
		_ = s.out.Publish() // it is synced, and the note counts its rows
	}
	s.tail.remove()
	for by, c := range s.cursors {
		s.latest[by] = cmp.Or(c.wrapped, s.latest[by])
	}
	if s.wrapped != nil && s.wrapped.Mending(s.name) != "" {
		s.options.Warn(s.wrapped.Mending(s.name))
	}
	return nil
}

func (s *tx) Abort(_ context.Context, cause error) error {
	if s.draft != nil {
		s.draft.Abort()
	}
	for _, c := range s.cursors {
		if c.out != nil {
			c.out.Abort()
		}
	}
	if s.tail.handle != nil {
		_ = s.tail.handle.Close() // load removes it
	}
	if s.load() != nil { // what it cannot take back now, the next to take the lock will
		s.note = nil
	}
	s.finish()
	return cause
}

func (s *tx) Settle(stored bool, outcome error) error {
	defer s.finish()
	if s.counted && fault.Classify(outcome) == fault.Wait {
		// Another try would keep the new files, whose numbers the failure has given back. Resume cuts them out.
		return fault.Mark(fault.InDoubt, outcome)
	}
	if !stored {
		return outcome
	}
	if slices.ContainsFunc(s.note.Doubts, func(d doubt) bool { return d.Commit == s.commit }) {
		s.note.keep(s.commit)
		s.markStored()
	}
	s.report(s.failure(cmp.Or(s.dropSettledDoubts(), s.publishSealed())))
	return outcome
}

// markStored may fail without harm: see storedMark.
func (s *tx) markStored() {
	if handle, err := os.OpenFile(s.beside("note"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = handle.WriteString(storedMark + "\n")
		_ = handle.Close()
	}
}

func (s *tx) finish() {
	if cap(s.buffer) <= 2*bufferSize {
		s.spare = s.buffer
	}
	s.release()
}

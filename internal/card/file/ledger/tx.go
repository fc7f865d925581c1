package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"time"

	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

const bufferSize = 256 << 10

// tx is one commit's writing to an Output. It changes the note in memory, and Publish puts that in force.
type tx struct {
	*Output
	batch   *work.Batch
	commit  int64
	file    *file
	out     *safefile.File // that of file
	wrapped *wrap.File     // the envelope of file
	record  []byte         // the latest, as wrapped
	buffer  []byte
	summed  int // how much of buffer is in the last span's CRC, or in none
	draft   *safefile.File

	counted  bool // it has taken a control number
	inRecord bool // of a rolled file
	tail     tail // of an appended file
	mingled  bool // someone else has appended meanwhile
}

// Begin implements work.Output.
func (o *Output) Begin(ctx context.Context, b *work.Batch) (work.Tx, error) {
	if err := o.acquire(ctx); err != nil {
		return nil, err
	}
	o.used = true
	if time.Since(o.began) > startGrace {
		o.abandonDoubts()
	}
	s := &tx{Output: o, batch: b, commit: o.note.Commits + 1, buffer: o.buffer[:0]}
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
	if err := s.wrapped.Survey(s.batch, s.Output, s.name); err != nil {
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

func (s *tx) Write(_ context.Context, r *work.Record) error {
	if len(r.Data) > 0 || !s.rolls() {
		if err := s.write(r.Origin, r.Data); err != nil {
			return err
		}
	}
	if !r.More {
		s.endRecord()
	}
	return nil
}

func (s *tx) write(origin work.Partition, body []byte) error {
	lead, err := s.wrap(body)
	if err != nil {
		return err
	}
	s.wrapped.Add(body)
	f, data := s.file, s.record[lead:]
	if lead > 0 { // it is in no span, so it stays if the record is cut out
		s.buffer = append(s.buffer, s.record[:lead]...)
		f.Size, s.summed = f.Size+int64(lead), len(s.buffer)
	}
	if last := len(f.Spans) - 1; last < 0 || f.Spans[last].Commit != s.commit || f.Spans[last].partition() != origin {
		s.sum()
		f.Spans = append(f.Spans, span{Commit: s.commit, Topic: origin.Topic, Index: origin.Index, Start: f.Size})
	}
	f.Size += int64(len(data))
	f.Spans[len(f.Spans)-1].End = f.Size
	if s.buffer = append(s.buffer, data...); len(s.buffer) < bufferSize {
		return nil
	}
	return s.failure(s.flush())
}

func (s *tx) endRecord() {
	if s.inRecord {
		s.inRecord = false
		s.file.Records++
		s.file.Spans[len(s.file.Spans)-1].Records++
	}
}

// wrap readies the file that takes a body, and puts what that gets for it in s.record.
func (s *tx) wrap(body []byte) (lead int, err error) {
	if !s.rolls() || s.inRecord {
		s.record, lead, err = s.wrapped.Wrap(s.record[:0], body)
		return lead, s.refusal(err)
	}
	if s.file == nil {
		if err := s.reopenRolled(); err != nil {
			return 0, s.failure(err)
		}
	}
	if s.file != nil {
		s.record, lead, err = s.wrapped.Wrap(s.record[:0], body)
		if err != nil && !wrap.IsMisfit(err) {
			return 0, s.refusal(err)
		}
	}
	if s.file == nil || err != nil || s.options.Roll.full(s.file, len(s.record)) {
		lead, err = s.beginRolled(body)
	}
	s.inRecord = err == nil
	return lead, err
}

// reopenRolled takes up the open file, unless its time is over or it is of another kind.
func (s *tx) reopenRolled() error {
	f := s.note.open()
	if f == nil || f.overdue() {
		return nil
	}
	s.wrapped = s.reopen(f)
	// If all its records were cut out, its control number was given back with them.
	if s.wrapped == nil || f.Records == 0 && s.wrapped.IsNumbered() {
		return nil
	}
	return s.use(f)
}

// beginRolled is wrap for the first record of a file.
func (s *tx) beginRolled(body []byte) (lead int, err error) {
	next := s.options.Envelopes.After(cmp.Or(s.wrapped, s.latest))
	s.record, lead, err = next.Wrap(s.record[:0], next.Number(body, s.options.Counter))
	s.counted = s.options.Counter != nil
	if err != nil {
		return 0, s.refusal(err)
	}
	if err := s.finishFile(); err != nil {
		return 0, s.failure(err)
	}
	s.seal()
	s.wrapped = next
	return lead, s.failure(s.use(s.addFile(bytes.Clone(s.record[:lead]), next.End(format.Tally{}))))
}

// refusal names the file that a record does not fit. Nil stays nil.
func (s *tx) refusal(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

// sum brings the last span's CRC up to date. Doing so for each record would be slower.
func (s *tx) sum() {
	if s.summed < len(s.buffer) {
		last := &s.file.Spans[len(s.file.Spans)-1]
		last.CRC, s.summed = crc32.Update(last.CRC, castagnoli(), s.buffer[s.summed:]), len(s.buffer)
	}
}

func (s *tx) flush() error {
	if len(s.buffer) == 0 {
		return nil
	}
	s.sum()
	if !s.rolls() {
		foreign, err := s.tail.announce(s.beside("tail"), s.out.Handle(), s.buffer)
		if err != nil {
			return err
		}
		s.mingled = s.mingled || foreign
	}
	_, err := s.out.Write(s.buffer)
	s.buffer, s.summed = s.buffer[:0], 0
	return err
}

// finishFile makes the file durable. An appended one stays open, for Abort to take back.
func (s *tx) finishFile() error {
	if s.out == nil {
		return nil
	}
	s.file.Envelope = s.wrapped.State()
	if s.rolls() {
		s.file.Epilogue = s.wrapped.End(s.file.tally())
	}
	if err := cmp.Or(s.flush(), s.out.Sync()); err != nil || !s.rolls() {
		return err
	}
	out := s.out
	s.out = nil
	return out.Publish()
}

func (s *tx) Prepare(context.Context) error {
	moves, err := s.moves(s.batch.Progress)
	if err != nil {
		return err
	}
	s.endRecord()
	if err := s.finishFile(); err != nil {
		return s.failure(err)
	}
	n := s.note
	if s.file != nil && s.options.Roll.full(s.file, 1) {
		s.seal()
	}
	n.Commits = s.commit
	if s.mingled {
		s.keepChanged(s.file, s.out.Size())
	}
	if len(moves) == 0 {
		n.keep(s.commit) // nothing will tell whether its input is read again
	} else {
		n.Doubts = append(n.Doubts, doubt{Commit: s.commit, Time: time.Now().UTC(), Reader: s.reader, Writer: s.id, Moves: moves})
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
	s.latest = cmp.Or(s.wrapped, s.latest)
	if s.wrapped != nil && s.wrapped.Mending(s.name) != "" {
		s.options.Warn(s.wrapped.Mending(s.name))
	}
	return nil
}

func (s *tx) Abort(_ context.Context, cause error) error {
	if s.draft != nil {
		s.draft.Abort()
	}
	if s.out != nil {
		s.out.Abort()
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
		_, _ = handle.WriteString(storedMark)
		_ = handle.Close()
	}
}

func (s *tx) finish() {
	if cap(s.buffer) <= 2*bufferSize {
		s.Output.buffer = s.buffer
	}
	s.release()
}

func errNewOwner(name string, p work.Partition) error {
	return fault.New(fault.SourceDown, "another process now writes %s to %s: %w", p, name, fault.ErrRebalanced)
}

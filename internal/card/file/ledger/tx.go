package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

const bufferSize = 256 << 10

// tx is one commit's writing to an Output. It changes the note in memory, and Publish puts that in force.
type tx struct {
	*Output
	batch  *work.Batch
	commit int64
	file   *file
	out    *safefile.File // that of file
	buffer []byte
	summed int // how much of buffer is in the last span's CRC, or in none
	draft  *safefile.File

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
	if err := s.use(o.note.Files[0]); err != nil {
		o.release()
		return nil, o.failure(err)
	}
	s.tail.header = tailHeader{Version: noteVersion, Commits: o.note.Commits, Start: s.file.Size, At: s.file.Size}
	return s, nil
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

func (s *tx) write(origin work.Partition, data []byte) error {
	if s.rolls() && !s.inRecord {
		if err := s.makeRoom(len(data)); err != nil {
			return s.failure(err)
		}
		s.inRecord = true
	}
	f := s.file
	if f.Size == 0 {
		s.buffer = append(s.buffer, s.options.Preamble()...)
		f.Size, s.summed = int64(len(s.buffer)), len(s.buffer)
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

// makeRoom readies the rolled file that takes the next record.
func (s *tx) makeRoom(size int) error {
	if s.file != nil && !s.options.Roll.full(s.file, size) {
		return nil
	}
	if err := s.finishFile(); err != nil {
		return err
	}
	preamble := s.options.Preamble()
	// The open file may be that of another map, with other columns.
	f := s.note.open()
	if f == nil || f.overdue() || s.options.Roll.full(f, size) || !bytes.Equal(f.Preamble, preamble) || !bytes.Equal(f.Epilogue, s.options.Epilogue) {
		s.seal()
		f = s.addFile(preamble)
	}
	return s.use(f)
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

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

	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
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

// cursor is where a commit stands in an appended file, or in one series of rolled files.
type cursor struct {
	by      string
	file    *file
	out     *safefile.File // that of file
	wrapped *wrap.File     // the envelope of file
	buffer  []byte
	summed  int // how much of buffer is in the last span's CRC, or in none
	// unpacked is what the last span of an appended gzip file has yet to get.
	unpacked []byte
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
	if s.options.Roll.By && !s.inRecord {
		s.turnTo(wrap.SeriesOf(body))
	}
	lead, err := s.wrap(body)
	if err != nil {
		return err
	}
	s.wrapped.Add(body)
	f := s.file
	if lead > 0 { // it is in no span, so it stays if the record is cut out
		s.appendLead(s.record[:lead])
	}
	if last := len(f.Spans) - 1; last < 0 || f.Spans[last].Commit != s.commit || f.Spans[last].partition() != origin {
		s.sum()
		f.Spans = append(f.Spans, span{Commit: s.commit, Topic: origin.Topic, Index: origin.Index, Start: f.Size, End: f.Size})
	}
	if share := s.wrapped.Share(body); share != nil {
		last := &f.Spans[len(f.Spans)-1]
		f.Totals, last.Totals = f.Totals.Plus(share), last.Totals.Plus(share)
	}
	if s.packs() {
		s.unpacked = append(s.unpacked, s.record[lead:]...)
	} else {
		s.extend(s.record[lead:])
	}
	// The series of one commit share the memory that one would have.
	if len(s.buffer)+len(s.unpacked) < bufferSize/min(len(s.cursors), maxShares) {
		return nil
	}
	return s.failure(s.flush())
}

func (s *tx) turnTo(by []byte) {
	s.cursor = s.cursors[string(by)]
	if s.cursor == nil {
		s.cursor = &cursor{by: string(by)}
		s.cursors[s.by] = s.cursor
	}
}

// packs reports whether bytes are compressed as they are written. Each span is then
// whole members, so the file is still gzip when one is cut out.
func (s *tx) packs() bool { return s.gzip && !s.rolls() }

func (s *tx) appendLead(lead []byte) {
	if s.packs() {
		lead = gz.Append(nil, lead)
	}
	s.buffer = append(s.buffer, lead...)
	s.file.Size, s.summed = s.file.Size+int64(len(lead)), len(s.buffer)
}

// extend adds to the last span.
func (c *cursor) extend(data []byte) {
	c.buffer = append(c.buffer, data...)
	c.file.Size += int64(len(data))
	c.file.Spans[len(c.file.Spans)-1].End = c.file.Size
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
	f := s.note.open(s.by)
	if f == nil || f.overdue() || f.Gzip != s.gzip {
		return nil
	}
	s.wrapped = s.reopen(f)
	if s.wrapped == nil || s.wrapped.IsNumbered() && s.holdsForeignDoubt(f) {
		return nil
	}
	return s.use(f)
}

// holdsForeignDoubt reports whether f has records of another writer that may yet be cut out. A numbered file
// takes none after those, or it could outlast the record that gave it its number, and that comes again.
func (s *tx) holdsForeignDoubt(f *file) bool {
	return slices.ContainsFunc(s.note.Doubts, func(d doubt) bool {
		return d.Writer != s.id && slices.ContainsFunc(f.Spans, func(rows span) bool { return rows.Commit == d.Commit })
	})
}

// beginRolled is wrap for the first record of a file.
func (s *tx) beginRolled(body []byte) (lead int, err error) {
	f, err := s.nextFile(s.by)
	if err != nil {
		return 0, s.refusal(err)
	}
	next := s.options.Envelopes.After(cmp.Or(s.wrapped, s.latest[s.by]))
	next.Place = s.placeOf(f)
	s.record, lead, err = next.Wrap(s.record[:0], next.Number(body, s.options.Counter))
	s.counted = s.options.Counter != nil
	if err != nil {
		return 0, s.refusal(err)
	}
	if err := s.makeRoom(); err != nil {
		return 0, s.failure(err)
	}
	s.wrapped = next
	f.Preamble, f.Gzip = bytes.Clone(s.record[:lead]), s.gzip
	// Only its size counts until finishFile, which reports any failure.
	f.Epilogue, _ = next.End(format.Tally{})
	s.note.addFile(f)
	return lead, s.failure(s.use(f))
}

// makeRoom closes the open file of the series, and the oldest of all if there are too many.
func (s *tx) makeRoom() error {
	if err := s.finishFile(); err != nil {
		return err
	}
	if f := s.note.open(s.by); f != nil {
		f.Sealed = true
		return nil
	}
	oldest := s.note.crowded()
	if oldest == nil {
		return nil
	}
	oldest.Sealed = true
	theirs, ours := s.cursors[oldest.By], s.cursor
	if theirs == nil {
		return nil
	}
	s.cursor = theirs
	err := s.finishFile()
	theirs.file, theirs.buffer = nil, nil
	s.cursor = ours
	return err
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
	if len(s.unpacked) > 0 {
		s.extend(gz.Append(nil, s.unpacked))
		s.unpacked = s.unpacked[:0]
	}
	if s.summed < len(s.buffer) {
		last := &s.file.Spans[len(s.file.Spans)-1]
		last.CRC, s.summed = crc32.Update(last.CRC, castagnoli(), s.buffer[s.summed:]), len(s.buffer)
	}
}

func (s *tx) flush() error {
	s.sum()
	if len(s.buffer) == 0 {
		return nil
	}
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
		epilogue, err := s.wrapped.End(s.file.tally())
		if err != nil {
			return err
		}
		s.file.Epilogue = epilogue
		if s.wrapped.HasTrailer() || s.wrapped.IsNumbered() {
			s.file.Counted = s.file.Records
		}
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
		s.keepChanged(s.file, s.out.Size())
	}
	if len(moves) == 0 {
		n.keep(s.commit) // nothing will tell whether its input is read again
	} else {
		d := doubt{Commit: s.commit, Time: time.Now().UTC(), Reader: s.reader, Writer: s.id, Moves: moves}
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
		_, _ = handle.WriteString(storedMark)
		_ = handle.Close()
	}
}

func (s *tx) finish() {
	if cap(s.buffer) <= 2*bufferSize {
		s.spare = s.buffer
	}
	s.release()
}

func errNewOwner(name string, p work.Partition) error {
	return fault.New(fault.SourceDown, "another process now writes %s to %s: %w", p, name, fault.ErrRebalanced)
}

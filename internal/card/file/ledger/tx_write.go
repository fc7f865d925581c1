package ledger

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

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
	return slices.ContainsFunc(s.note.Doubts, func(d doubt) bool { return d.Writer != s.id && f.holds(d) })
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

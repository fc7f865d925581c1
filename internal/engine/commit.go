package engine

import (
	"errors"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// batch is one gathered commit.
type batch struct {
	stretches []stretch
	units     []*work.Unit // in offset order within each partition
	size      int64
}

// stretch is a partition's unbroken run of finished events, from its head on.
type stretch struct {
	partition *partition
	count     int
	end       work.Position
}

func (s *Session) markDirty(p *partition) {
	if !p.dirty {
		p.dirty = true
		s.dirty = append(s.dirty, p)
		s.due.Raise()
	}
}

func (s *Session) commitNow() {
	s.due.Raise()
	s.hurry.Raise()
}

// commitUntilDrained commits while the workers go on, until the session has
// stopped and all that finished is committed, or until it is cancelled.
func (s *Session) commitUntilDrained() {
	var b batch
	var previous time.Time
	for s.awaitTurn(previous) {
		drained := s.gather(&b)
		if len(b.stretches) > 0 {
			previous = time.Now()
			s.commit(&b)
		}
		if drained {
			if len(b.stretches) == 0 {
				return
			}
			s.commitNow()
		}
	}
}

// awaitTurn waits for something to commit, and then for the rest of the interval.
func (s *Session) awaitTurn(previous time.Time) bool {
	select {
	case <-s.due:
	case <-s.ctx.Done():
		return false
	}
	select {
	case <-s.hurry:
	case <-time.After(s.CommitInterval - time.Since(previous)):
	case <-s.ctx.Done():
	}
	return s.ctx.Err() == nil
}

// gather fills b, and reports whether no further event can finish.
func (s *Session) gather(b *batch) (drained bool) {
	clear(b.units)
	*b = batch{stretches: b.stretches[:0], units: b.units[:0]}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A partition that the limit cuts short goes behind those that it kept out.
	for len(s.dirty) > 0 && !s.Pace.reached(b.size) {
		p := s.dirty[0]
		s.dirty, p.dirty = s.dirty[1:], false
		s.gatherFrom(p, b)
	}
	if s.finished = 0; len(s.dirty) > 0 {
		s.commitNow()
	}
	if len(b.stretches) == 0 {
		s.commitErr, s.outages = nil, 0
	}
	return s.stopping && s.busy == 0
}

func (s *Session) gatherFrom(p *partition, b *batch) {
	st := stretch{partition: p, end: p.committed}
	e := p.head
	for ; e != nil && e.done && e != p.stopAt; e = e.next {
		if e.span > 0 { // never between the messages of a logical message
			if s.Pace.reached(b.size) {
				s.markDirty(p)
				break
			}
			b.units = append(b.units, e.unit)
		}
		b.size += e.size + e.output
		st.count++
		st.end = e.end
	}
	if e == nil {
		st.end = p.read
	}
	if st.count > 0 || st.end.Offset != p.committed.Offset {
		b.stretches = append(b.stretches, st)
	}
}

// commit tries a batch once. What fails stays in place to be gathered again.
func (s *Session) commit(b *batch) {
	offsets := make(work.Offsets, len(b.stretches))
	for _, st := range b.stretches {
		offsets[st.partition.name] = st.end
	}
	progress := new(work.Unit)
	for _, target := range s.Targets {
		progress.Use(target)
	}
	progress.Enlist(s.claim.Done(offsets))
	b.units = append(b.units, progress)

	began := time.Now()
	err := work.Commit(s.ctx, b.units...)
	switch {
	case err == nil:
		s.Pace.succeeded(b.size, time.Since(began))
		s.forget(b)
	case errors.Is(err, work.ErrAckFile):
		s.forget(b)
		s.cancel(err)
	case fault.Classify(err) == fault.InDoubt, errors.Is(err, work.ErrInDoubt), errors.Is(err, work.ErrFenced):
		s.Pace.failed(b.size)
		// Only the stored offsets can tell what counts now.
		s.cancel(err)
	case s.ctx.Err() == nil:
		select {
		case <-time.After(s.recoverFrom(b, err)):
			s.commitNow()
		case <-s.ctx.Done():
		}
	}
}

// recoverFrom finds whom a failed commit is to be blamed on, and returns how
// long to wait before the next.
func (s *Session) recoverFrom(b *batch, err error) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, st := range b.stretches {
		s.markDirty(st.partition)
	}
	if failed, ok := errors.AsType[*work.WriteError](err); ok && len(failed.Refused) > 0 {
		for _, st := range b.stretches {
			p := st.partition
			for e, left := p.head, st.count; left > 0 && p.stopAt == nil; e, left = e.next, left-1 {
				if reason := failed.Refused[e.unit]; reason != nil {
					s.refuse(p, e, reason)
				}
			}
		}
		if len(failed.Refused) > 1 && !failed.Surveyed {
			s.Pace.failed(b.size) // or each further search would write all of it again
		}
		return 0
	}
	s.Pace.failed(b.size)
	// The fault may lie with the error topic alone, which must not stop the
	// partitions that do not need it. The next commit goes without it, and tells.
	suspected := false
	for _, st := range b.stretches {
		if e := st.find(func(e *event) bool { return e.letter }); e != nil {
			if fault.Classify(err) == fault.NeedsPerson {
				s.hold(st.partition, e, s.block(st.partition, e, refusedLetter(err)))
			} else {
				s.hold(st.partition, e, s.waitOut(st.partition, e, err))
			}
			suspected = true
		}
	}
	if suspected {
		return 0
	}
	if fault.Classify(err) == fault.NeedsPerson {
		s.cancel(err)
		return 0
	}
	s.commitErr = err
	s.outages++
	return OutageBackoff(s.outages)
}

func (st stretch) find(match func(*event) bool) *event {
	for e, left := st.partition.head, st.count; left > 0; e, left = e.next, left-1 {
		if match(e) {
			return e
		}
	}
	return nil
}

// forget drops the events of a batch that is committed, and uses the room.
func (s *Session) forget(b *batch) {
	var counts Counts
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, st := range b.stretches {
		p := st.partition
		for range st.count {
			e := p.head
			p.head = e.next
			s.release(p, e, &counts)
		}
		if p.head == nil {
			p.tail = nil
		}
		p.committed = st.end
	}
	s.Tally.addCommitted(counts)
	s.commitErr, s.outages, s.active = nil, 0, time.Now()
	s.openGates()
	s.resumeFull()
	s.room.Raise()
}

func (s *Session) release(p *partition, e *event, counts *Counts) {
	p.inputs -= e.size
	s.inputs.used -= e.size
	p.results -= e.output
	s.results.used -= e.output
	s.unsettled--
	counts.Messages++
	if e.span > 0 {
		counts.Events++
	}
	if e.letter {
		counts.ErrorTopicWrites++
	}
	if e.setbacks > 0 {
		s.clearTrouble(p, e)
	}
	e.recycle()
}

package schedule

import (
	"context"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// Occasion implements card.Timer.
func (s *source) Occasion(m *header.Message) card.Occasion {
	at := s.current()
	return card.Occasion{Time: s.times.at(m.Offset), Previous: s.times.at(at.Ran), Replay: m.Offset <= s.held, Ends: at.ends(), Refused: at.Refused}
}

// Reached implements card.Timer. A failure that is no outage is for Read to report, as it does its own.
func (s *source) Reached(ctx context.Context, ends work.Offsets, refused []card.Refusal) error {
	if err := s.failed(); err != nil {
		return fault.Mark(fault.Wait, err)
	}
	from := s.current()
	to := from.withEnds(ends)
	to.Refused = refused
	if to.equal(from) {
		return nil
	}
	err := s.note(ctx, to)
	if err == nil || ctx.Err() != nil || fault.Classify(err) == fault.Wait {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
	s.wake.Raise()
	return fault.Mark(fault.Wait, err)
}

func (s *source) failed() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// Built implements card.Timer.
func (s *source) Built(u *work.Unit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.built = &build{source: s, time: s.place.Due}
	u.Follow(s.built)
}

// build is the work.Follower of the unit that was Built for a time.
type build struct {
	source *source
	time   int64
}

// Settle leaves a later build alone. A commit stores the place before it settles its units, so the next time may be built first.
func (b *build) Settle(bool) {
	s := b.source
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.built == b {
		s.built = nil
	}
}

// Declare implements card.Timer.
func (s *source) Declare(u *work.Unit) { s.store.declare(u) }

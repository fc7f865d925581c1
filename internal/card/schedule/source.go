package schedule

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// clockCheck is how often a wait looks at the wall clock, which may be set, or run on while the machine sleeps.
const clockCheck = time.Second

// partition is what a schedule counts as in the status, in a table's offset row and in a file's note.
var partition = work.Partition{Topic: "schedule"}

// source is one spell of owning a schedule: a work.Source and a card.Timer.
type source struct {
	card.Outages
	times    *Times
	store    store
	resumers []work.Resumer
	trail    string // to their files
	log      *slog.Logger
	wake     wait.Signal
	start    int64
	began    time.Time
	// held is the last time that a table has, which may be ahead of the place.
	held int64

	mu        sync.Mutex
	place     place
	asked     int64  // by RunNow, or 0
	delivered bool   // the engine has the time that is due
	built     *build // nil unless a unit holds the outputs of a time
	paused    bool
	caughtUp  time.Time // when the times that were waiting at the start, and the first after them, had run
	failure   error     // of Reached, which ends the spell
}

// note stores a place in a commit of its own.
func (s *source) note(ctx context.Context, to place) error {
	var u work.Unit
	defer u.Rollback()
	s.Declare(&u)
	u.Enlist(&move{source: s, to: to})
	return u.Commit(ctx)
}

// arrive is told that a place is stored.
func (s *source) arrive(at place) {
	for _, resumer := range s.resumers {
		resumer.Stored(s.after(at.Done))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if at.Ran != s.place.Ran {
		s.log.Info("ran", "for", s.format(at.Ran))
	}
	if s.place.Done <= s.began.UnixMilli() {
		s.caughtUp = time.Now()
	}
	s.delivered = s.delivered && at.Due == s.place.Due
	s.place = at
	if s.asked <= at.Done {
		s.asked = 0
	}
	s.wake.Raise()
}

func (s *source) current() place {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.place
}

// after returns the position that follows a time.
func (*source) after(time int64) work.Offsets {
	return work.Offsets{partition: {Offset: time + 1}}
}

func (s *source) format(at int64) string { return s.times.at(at).Format(time.RFC3339) }

func (s *source) Starts() work.Offsets { return s.after(s.start) }

func (s *source) Read(ctx context.Context, to work.Receiver) error {
	for ctx.Err() == nil {
		if err := s.failed(); err != nil {
			return err
		}
		if due, ok := s.take(); ok {
			to.Deliver(ctx, partition, chunkOf(due))
			continue
		}
		next, pause := s.plan(time.Now())
		if pause > 0 {
			s.wake.Wait(ctx, min(pause, clockCheck))
			continue
		}
		if err := s.Endure(ctx, s.note(ctx, next)); err != nil {
			return err
		}
	}
	return nil
}

// take returns the time that is due, unless the engine has it or has no room for it.
func (s *source) take() (due int64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.place.Due == 0 || s.delivered || s.paused {
		return 0, false
	}
	s.delivered = true
	return s.place.Due, true
}

// plan returns the place at which the next time is due, or else how long to wait.
func (s *source) plan(now time.Time) (next place, pause time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.place.Due != 0 {
		return place{}, clockCheck
	}
	next = s.place
	due := s.times.Due(time.UnixMilli(max(next.Done, next.Next-1)), now)
	if s.asked != 0 && s.asked < due.UnixMilli() {
		next.Due = s.asked
		return next, 0
	}
	next.Due = due.UnixMilli()
	return next, due.Sub(now)
}

// idleFor does not count the times that come as planned, or a frequent schedule would never be idle.
func (s *source) idleFor(now time.Time) time.Duration {
	_, pause := s.plan(now)
	s.mu.Lock()
	defer s.mu.Unlock()
	if pause <= 0 || s.place.Due != 0 {
		return 0
	}
	return now.Sub(s.caughtUp)
}

// runNow makes this moment a time of the schedule.
func (s *source) runNow(now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if pending := max(s.place.Due, s.asked); pending != 0 {
		return fault.Refuse("the run for "+s.format(pending)+" has not ended", "wait for it; if it is blocked, retry or skip it")
	}
	s.asked = max(now.UnixMilli(), s.place.Done+1)
	s.wake.Raise()
	return nil
}

func (s *source) Done(offsets work.Offsets) work.Input {
	s.mu.Lock()
	defer s.mu.Unlock()
	to := s.place
	if to.Due != 0 && offsets[partition].Offset > to.Due {
		next := max(to.Next, s.times.Next(time.UnixMilli(to.Due)).UnixMilli())
		to = place{Done: to.Due, Ran: to.Ran, Schedule: to.Schedule, Next: next}
		if s.built != nil && s.built.time == to.Done {
			to.Ran = to.Done
		}
	}
	return &move{source: s, to: to}
}

func (s *source) Pause(_ work.Partition, from work.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = true
	s.delivered = s.delivered && from.Offset > s.place.Due
}

func (s *source) Resume(work.Partition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = false
	s.wake.Raise()
}

func (s *source) Ends() map[work.Partition]int64 {
	at := s.current()
	return map[work.Partition]int64{partition: max(at.Done, at.Due) + 1}
}

// chunkOf returns the one message that stands for a time.
func chunkOf(due int64) work.Chunk {
	m := header.Message{Topic: partition.Topic, Offset: due, Timestamp: due}
	m.Value = time.UnixMilli(due).UTC().AppendFormat(nil, time.RFC3339Nano)
	return &work.ListChunk{Messages: []header.Message{m}, Offset: due}
}

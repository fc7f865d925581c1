package schedule

import (
	"context"
	"time"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// takeOver shuts out the former owner, and has the outputs settle what it left.
func (s *source) takeOver(ctx context.Context) (err error) {
	warn := func(text string) { s.log.Warn(text) }
	s.trail = ledger.Trail(s.resumers, func(string) {}) // it lacks the rolled files that have no note yet
	s.place, err = s.store.load(ctx)
	if err != nil {
		return err
	}
	s.began = time.Now()
	s.caughtUp = s.began
	if s.place.Done == 0 {
		// From now on a time can be missed.
		if err := s.note(ctx, s.adopt(place{Done: s.began.UnixMilli()})); err != nil {
			return err
		}
	}
	s.start = s.place.Done
	starts := s.Starts()
	takeover := work.Takeover{Reader: s.store.name(), Starts: starts}
	takeover.Load = func(ctx context.Context, _ []work.Partition) (work.Offsets, error) { return starts, s.confirm(ctx) }
	if err := ledger.FinishFormer(ctx, takeover, ledger.KeysOf(s.place.Files), s.resumers, warn); err != nil {
		return err
	}
	for _, resumer := range s.resumers {
		if positioner, ok := resumer.(work.Positioner); ok {
			if err := s.position(ctx, positioner); err != nil {
				return err
			}
		}
		if err := resumer.Resume(ctx, takeover); err != nil {
			return err
		}
	}
	s.trail = ledger.Trail(s.resumers, warn)
	if s.place.Schedule == s.times.id() {
		return nil
	}
	return s.note(ctx, s.adopt(s.place))
}

// adopt returns the place under this process's schedule, which the place does not name yet.
func (s *source) adopt(at place) place {
	next := s.times.Next(time.UnixMilli(at.Done))
	switch {
	case at.Schedule == 0: // there was no other
	case at.Due != 0:
		next = s.times.Next(s.began)
	default:
		next = s.times.firstAfterChange(time.UnixMilli(at.Next), s.began)
	}
	at.Schedule, at.Next = s.times.id(), next.UnixMilli()
	return at
}

// confirm fails if this process has stalled since it loaded the place, and another has moved that.
func (s *source) confirm(ctx context.Context) error {
	found, err := s.store.load(ctx)
	if err == nil && !found.equal(s.place) {
		return fault.ErrDeposed
	}
	return err
}

// position claims a table's offset row. That can be ahead only while a time is due.
func (s *source) position(ctx context.Context, table work.Positioner) error {
	starts, err := table.Position(ctx, work.Gain{
		Reader: s.store.name(), Partitions: []work.Partition{partition},
		Load: func(ctx context.Context) (map[work.Partition]work.StoredOffset, error) {
			stored := work.StoredOffset{Position: s.Starts()[partition], Copied: s.place.Due != 0}
			return map[work.Partition]work.StoredOffset{partition: stored}, s.confirm(ctx)
		},
		HowToMove: func(work.Offsets) string {
			return "the watch with its former database, until the time that is due has committed or been skipped"
		},
	})
	s.held = max(s.held, starts[partition].Offset-1)
	return err
}

package schedule

import (
	"context"
	"fmt"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// The times of a place, as an offset store has them.
var (
	doneKey = work.Partition{Topic: "schedule.done"}
	ranKey  = work.Partition{Topic: "schedule.ran"}
	dueKey  = work.Partition{Topic: "schedule.due"}
	nextKey = work.Partition{Topic: "schedule.next"}
	// idKey holds no time, but place.Schedule.
	idKey = work.Partition{Topic: "schedule.id"}
)

// offsetStore keeps the place of a map that touches no Kafka.
type offsetStore struct {
	offsets logpos.Store
	watch   string
}

func (s *offsetStore) load(ctx context.Context) (place, error) {
	stored, err := s.offsets.Load(ctx, []work.Partition{doneKey, ranKey, dueKey, nextKey, idKey})
	found := place{Done: stored[doneKey].Offset, Ran: stored[ranKey].Offset, Due: stored[dueKey].Offset, Files: stored[doneKey].Files}
	found.Schedule, found.Next = stored[idKey].Offset, stored[nextKey].Offset
	return found, fault.Default(fault.SourceDown, err)
}

func (s *offsetStore) save(ctx context.Context, p place) error {
	at := func(time int64) logpos.StoredPosition {
		return logpos.StoredPosition{Offset: time, Epoch: logpos.NoEpoch}
	}
	done := at(p.Done)
	done.Files = p.Files
	err := s.offsets.Save(ctx, logpos.StoredOffsets{doneKey: done, ranKey: at(p.Ran), dueKey: at(p.Due), nextKey: at(p.Next), idKey: at(p.Schedule)})
	if err != nil {
		return fault.Default(fault.SourceDown, fmt.Errorf("storing the schedule's time: %w", err))
	}
	return nil
}

func (s *offsetStore) name() string                     { return "schedule of watch " + s.watch }
func (*offsetStore) declare(*work.Unit)                 {}
func (s *offsetStore) committer(m *move) work.Committer { return saver{m, s} }
func (*offsetStore) tenure() context.Context            { return nil }

// saver is the work.Committer of a move.
type saver struct {
	*move
	store *offsetStore
}

func (saver) Begin(context.Context, *work.Progress) error { return nil }

func (s saver) Commit(ctx context.Context, _ *work.Progress) (bool, error) {
	if err := s.store.save(ctx, s.stored()); err != nil {
		return false, err
	}
	s.source.arrive(s.to)
	return true, nil
}

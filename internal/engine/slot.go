package engine

import (
	"context"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/work"
)

// SlowTry is how long a try runs before Slow lists it.
const SlowTry = 5 * time.Second

// slot tells what one worker is running, and lets a skip cancel that alone. Slots are used
// again, so that a turn costs no new context.
type slot struct {
	// The worker sets these two without the lock, began first.
	event atomic.Pointer[event]
	began atomic.Int64 // on the engine's clock

	partition *partition // of its turn
	ctx       context.Context
	cancel    context.CancelFunc
	cancelled bool               // by a skip
	recall    context.CancelFunc // ends the work.Recall of ctx
}

// takeSlot returns a slot that no worker has. The lock is held.
func (en *Engine) takeSlot() *slot {
	if last := len(en.freeSlots) - 1; last >= 0 {
		s := en.freeSlots[last]
		en.freeSlots = en.freeSlots[:last]
		return s
	}
	s := new(slot)
	s.renew(en.ctx)
	en.slots = append(en.slots, s)
	return s
}

func (s *slot) renew(parent context.Context) {
	if s.cancel != nil {
		s.cancel()
	}
	recalled, recall := context.WithCancel(context.Background())
	s.recall = recall
	s.ctx, s.cancel = context.WithCancel(work.WithRecall(parent, recalled))
}

// enter gives a slot a turn of p. The lock is held.
func (en *Engine) enter(s *slot, p *partition) {
	s.partition = p
	if work.Recall(s.ctx).Err() != nil {
		s.renew(en.ctx)
	}
}

// recall tells the running tries of p that it is being revoked. The lock is held.
func (en *Engine) recall(p *partition) {
	for _, s := range en.slots {
		if s.partition == p {
			s.recall()
		}
	}
}

// beginTry notes that a turn starts on e, and returns the context for that try.
func (en *Engine) beginTry(t *turn, e *event, at time.Duration) context.Context {
	if t.slot == nil {
		return en.ctx
	}
	t.slot.began.Store(int64(at))
	t.slot.event.Store(e)
	return t.slot.ctx
}

// endTries notes that a turn is over, and reports whether a skip has cancelled it. The lock is held.
func (en *Engine) endTries(t *turn) (cancelled bool) {
	s := t.slot
	if s == nil {
		return false
	}
	s.event.Store(nil)
	if !s.cancelled {
		return false
	}
	s.cancelled = false
	s.renew(en.ctx)
	return true
}

// slotOf returns the slot in which e is running and for how long it has, or nil. The lock is held.
func (en *Engine) slotOf(e *event) (*slot, time.Duration) {
	for _, s := range en.slots {
		if s.event.Load() == e {
			return s, en.clock() - time.Duration(s.began.Load())
		}
	}
	return nil, 0
}

// Try is a run of the map that has not ended.
type Try struct {
	Offset int64
	Since  time.Time
}

// Slow returns each partition's earliest event whose try has lasted SlowTry or longer.
// Of a pipeline's call it names the first.
func (en *Engine) Slow() map[work.Partition]Try {
	en.mu.Lock()
	defer en.mu.Unlock()
	slow := map[work.Partition]Try{}
	for _, s := range en.slots {
		e := s.event.Load()
		began := time.Duration(s.began.Load())
		if e == nil || en.clock()-began < SlowTry {
			continue
		}
		name, offset := s.partition.name, e.message[0].Offset
		if other, ok := slow[name]; !ok || offset < other.Offset {
			slow[name] = Try{Offset: offset, Since: en.began.Add(began)}
		}
	}
	return slow
}

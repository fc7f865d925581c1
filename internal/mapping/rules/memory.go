package rules

import (
	"cmp"

	"kafka-adapter/internal/format/record"
)

// A rule is charged for each text, list and object that it builds, and fails once it holds too much.
//
// It starts in the arena, which costs a small message no allocation. But a block of the arena keeps
// alive all that any value in it points to, such as every earlier #acc of a reduce. So a rule that
// grows large moves to the heap, where the garbage collector frees what a step of a loop has
// finished with. Only there is that given back to the rule.
const (
	maxHeld    = 512 << 20
	arenaShare = 4 << 20
)

var errMemory = hinted("build less at once, or split the input into smaller messages",
	"the rule holds more data than the limit of 512 MiB")

// memory is the account of one evaluation.
type memory struct {
	arena *record.Arena // nil once the rule has moved to the heap
	held  int           // bytes
	limit int           // if not maxHeld
}

func (m *memory) onHeap() bool { return m.arena == nil }

func (m *memory) most() int { return cmp.Or(m.limit, maxHeld) }

// afford fails if size more bytes would pass the limit.
func (m *memory) afford(size int) error {
	if size > m.most()-m.held {
		return errMemory
	}
	return nil
}

func (m *memory) charge(size int) error {
	if m.held+size > arenaShare || m.limit != 0 {
		m.arena = nil
		if err := m.afford(size); err != nil {
			return err
		}
	}
	m.held += size
	return nil
}

// newItems returns room for the n items of a list.
func (m *memory) newItems(n int) ([]value, error) {
	if err := m.charge(n * record.ItemSize); err != nil {
		return nil, err
	}
	return m.arena.Values(n), nil
}

// keepOnly gives back what was built since s.held was mark, of which only v is still needed.
// It returns v or a copy. It copies only if that halves the charge, so copying takes no longer than building did.
func (s *State) keepOnly(mark int, v value) value {
	if !s.onHeap() {
		return v
	}
	return s.detach(mark, v)
}

func (s *State) detach(mark int, v value) value {
	built := s.held - mark
	v, size, ok := v.Detach(built / 2)
	if !ok {
		return v
	}
	s.held = mark + size
	// The shortcuts may point to what was given back, and must not keep much of it alive.
	if built > maxHeld/32 {
		s.forget()
	}
	return v
}

// begin opens the account of an evaluation.
func (s *State) begin() { s.arena, s.held = &s.Arena, 0 }

// end lets go of all that the evaluation built, but for its result.
func (s *State) end() {
	s.forget()
	if s.onHeap() {
		s.Arena, s.call = record.Arena{}, call{} // values keep the blocks that they are in
	}
}

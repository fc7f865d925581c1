package work

import (
	"errors"
	"slices"
)

// Parts divides a unit that holds the outputs of many messages, and that can be built again. Outputs see each part as a unit of
// its own, so a refusal tells which message is at fault.
type Parts struct {
	unit    *Unit
	spans   []recordSpan
	refused func(part int, reason error) bool
	// first is the index that outputs know the first part by, and count how many parts have one, in the current Batch.
	first, count int
}

// recordSpan is the numbers of some records, without to.
type recordSpan struct{ from, to int }

// Divide returns the parts of an empty unit, which last until it is committed or rolled back.
// A commit calls refused for a part that an output refuses. That reports whether the next build will leave it out. See Mended.
func (u *Unit) Divide(refused func(part int, reason error) bool) *Parts {
	p := &Parts{unit: u, refused: refused}
	u.Follow(p)
	return p
}

// Divided reports whether Divide has been called.
func (u *Unit) Divided() bool {
	return slices.ContainsFunc(u.followers, func(f Follower) bool {
		_, is := f.(*Parts)
		return is
	})
}

// Add makes the next part of the records since mark. Parts count from 0.
func (p *Parts) Add(since Mark) { p.spans = append(p.spans, recordSpan{since.records, p.unit.records}) }

// Settle implements Follower.
func (*Parts) Settle(bool) {}

// Join implements Joiner. The parts come after all units, as far as there are indexes left.
func (p *Parts) Join(b *Batch) {
	p.first = b.Units()
	p.count = min(len(p.spans), MaxUnits-p.first)
	b.divided = append(b.divided, p)
	b.parts += p.count
}

// indexOf returns the index of the part that has a record, if one has.
func (p *Parts) indexOf(record int) (index int, ok bool) {
	part, _ := slices.BinarySearchFunc(p.spans[:p.count], record+1, func(s recordSpan, end int) int { return s.to - end })
	return p.first + part, part < p.count && p.spans[part].from <= record
}

// Mended reports whether a unit's reason in a RefusedError will be gone once the unit has been built again.
func Mended(reason error) bool {
	_, is := errors.AsType[mended](reason)
	return is
}

type mended struct{ error }

func (e mended) Unwrap() error { return e.error }

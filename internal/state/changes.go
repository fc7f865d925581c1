package state

import (
	"math"
	"slices"
	"strconv"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// The limits keep each record within what a broker takes by default.
const (
	// MaxKey is the most bytes in an id, a counter's name or a key.
	MaxKey = 4 << 10
	// MaxValue is the most bytes in a remembered value, as it is stored.
	MaxValue = 900 << 10
)

type fate uint8

const (
	open fate = iota
	kept
	dropped
)

// Changes is what one unit has done to the state. It follows the unit.
type Changes struct {
	store  *Store
	writes []*write
	// sources are the units, not committed at the time, whose writes this one has read.
	sources    []*Changes
	duplicates int
	fate       fate

	// Most units see one id and take one number, which then needs no other memory.
	fewWrites  [2]*write
	fewSources [1]*Changes
	own        [2]write
	text       [62]byte // for their keys and numbers
	// What is used stays so after an Undo, since other writes may point to it.
	ownUsed, textUsed uint8
}

// write is one change that is not committed.
type write struct {
	name
	entry
	by *Changes
	// earlier is the pending write that this one hides, if any.
	earlier *write
	// hiddenIn is the number of the latest attempt to commit that also had a later write of the name.
	hiddenIn uint64
}

// For returns the Changes of a unit, which begin with the first call.
func (s *Store) For(u *work.Unit) *Changes {
	c := Of(u)
	if c == nil {
		c = &Changes{store: s}
		c.writes, c.sources = c.fewWrites[:0], c.fewSources[:0]
		u.Follow(c)
	}
	return c
}

// Of returns the Changes of a unit, or nil if it has none.
func Of(u *work.Unit) *Changes {
	for _, follower := range u.Followers() {
		if c, ok := follower.(*Changes); ok {
			return c
		}
	}
	return nil
}

// Store returns the store that is changed.
func (c *Changes) Store() *Store { return c.store }

// Duplicate reports whether an id has been seen, and counts it if so. If not, it counts as seen for the lifetime.
func (c *Changes) Duplicate(id string, lifetime time.Duration) (bool, error) {
	if err := checkKey(id); err != nil {
		return false, err
	}
	n := nameOf(seen, id)
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	if c.read(n).exists() {
		c.duplicates++
		return true, nil
	}
	c.write(n, entry{until: c.store.expiry(lifetime)})
	return false, nil
}

// Duplicates returns how often Duplicate has found one. A nil Changes has none.
func (c *Changes) Duplicates() int {
	if c == nil {
		return 0
	}
	return c.duplicates
}

// Next returns a counter's next number. The first is 1.
func (c *Changes) Next(key string) (int64, error) {
	if err := checkKey(key); err != nil {
		return 0, err
	}
	n := nameOf(counter, key)
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	last := c.read(n).number()
	if last == math.MaxInt64 {
		return 0, fault.New(fault.BadOutput, "the counter %s has reached its end", record.Excerpt(key))
	}
	var digits [20]byte
	spelled := strconv.AppendInt(digits[:0], last+1, 10)
	c.write(n, entry{data: c.copyOf(jsonscan.View(spelled)), until: forever})
	return last + 1, nil
}

// SetLast makes n the last number that a counter has given.
func (c *Changes) SetLast(key string, n int64) {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	c.write(nameOf(counter, key), numbered(n))
}

func numbered(n int64) entry { return entry{data: strconv.AppendInt(nil, n, 10), until: forever} }

// number returns a counter's last number, or 0 if there is no entry.
func (e entry) number() (n int64) {
	for _, digit := range e.data {
		n = n*10 + int64(digit-'0')
	}
	return n
}

// Remember keeps a copy of v for the lifetime, or without end if that is 0. Nil forgets the key.
func (c *Changes) Remember(key string, v record.Value, lifetime time.Duration) error {
	if err := checkKey(key); err != nil {
		return err
	}
	var e entry
	if !v.IsNil() {
		data, err := encodeValue(v)
		if err != nil {
			return err
		}
		e = entry{data: data, until: c.store.expiry(lifetime)}
	}
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	c.write(nameOf(remembered, key), e)
	return nil
}

// Recall returns what is remembered under a key, or nil. The value may live in the arena.
func (c *Changes) Recall(a *record.Arena, key string) (record.Value, error) {
	c.store.mu.Lock()
	e := c.read(nameOf(remembered, key))
	e.data = slices.Clone(e.data) // a commit may free the table's
	c.store.mu.Unlock()
	if !e.exists() {
		return record.Value{}, nil
	}
	return decodeValue(a, e.data)
}

func checkKey(key string) error {
	if len(key) > MaxKey {
		err := fault.New(fault.BadOutput, "the key %s is longer than the limit of 4 KiB", record.Excerpt(key))
		return fault.Hint(err, "use a digest of it")
	}
	return nil
}

// read returns the entry as this unit sees it. Its data is valid while the lock is held.
func (c *Changes) read(n name) entry {
	s := c.store
	var e entry
	if w := s.pending.get(n); w == nil {
		e = s.committed[n.kind].get(n.key, n.hash)
	} else {
		e = w.entry
		if w.by != c && (len(c.sources) == 0 || c.sources[len(c.sources)-1] != w.by) {
			c.sources = append(c.sources, w.by)
		}
	}
	if !s.alive(e) {
		return entry{}
	}
	return e
}

func (c *Changes) write(n name, e entry) {
	var w *write
	if int(c.ownUsed) < len(c.own) {
		w = &c.own[c.ownUsed]
		c.ownUsed++
	} else {
		w = new(write)
	}
	n.key = jsonscan.View(c.copyOf(n.key))
	w.name, w.entry, w.by = n, e, c
	w.earlier = c.store.pending.put(w)
	c.writes = append(c.writes, w)
}

func (c *Changes) copyOf(text string) []byte {
	room := c.text[c.textUsed:]
	if len(text) > len(room) {
		return []byte(text)
	}
	c.textUsed += uint8(copy(room, text))
	return slices.Clip(room[:len(text)])
}

// Mark is a point in a unit's changes.
type Mark struct{ writes, duplicates int }

// Mark returns the point that Undo can go back to.
func (c *Changes) Mark() Mark { return Mark{len(c.writes), c.duplicates} }

// Undo takes back what was changed since mark. No other unit may have had a turn meanwhile.
func (c *Changes) Undo(mark Mark) {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	for _, w := range slices.Backward(c.writes[mark.writes:]) {
		c.store.uncover(w.name, w.earlier)
	}
	c.writes, c.duplicates = c.writes[:mark.writes], mark.duplicates
}

// Confirm says that nothing up to now will be undone. What was written since mark is folded
// into the unit's earlier writes, so that a file of many records holds one write for a counter.
func (c *Changes) Confirm(mark Mark) {
	if len(c.writes) < 2 {
		return
	}
	writes := c.writes[:mark.writes]
	for _, w := range c.writes[mark.writes:] {
		first := w
		for first.earlier != nil && first.earlier.by == c {
			first = first.earlier
		}
		if first == w {
			writes = append(writes, w)
			continue
		}
		c.store.mu.Lock() // no commit has the unit yet, so only this needs it
		first.entry, w.earlier = w.entry, first
		c.store.pending.put(first)
		c.store.mu.Unlock()
	}
	c.writes = writes
}

// uncover makes w the latest write of a name, or else the latest before it that still counts.
func (s *Store) uncover(n name, w *write) {
	for w != nil && w.by.fate == dropped {
		w = w.earlier
	}
	if w == nil || w.by.fate == kept {
		if latest := s.pending.get(n); latest != nil {
			s.pending.remove(latest)
		}
		return
	}
	s.pending.put(w)
}

// Stale reports whether the unit has read a write that was dropped afterwards, so that its bursts must run again.
// That holds for bursts that failed as well. A nil Changes is never stale.
func (c *Changes) Stale() bool {
	if c == nil {
		return false
	}
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	return slices.ContainsFunc(c.sources, func(source *Changes) bool { return source.fate == dropped })
}

// Settle implements work.Follower. A dry run calls it itself, since it rolls every unit back.
func (c *Changes) Settle(committed bool) {
	s := c.store
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case c.fate != open:
	case committed:
		s.keepAttempt()
		c.keep()
	default:
		c.fate = dropped
		for _, w := range c.writes {
			s.uncover(w.name, s.pending.get(w.name))
		}
		c.writes, c.duplicates = nil, 0
	}
}

// keep makes the writes part of what is committed.
func (c *Changes) keep() {
	if c.fate != open {
		return
	}
	s := c.store
	for _, w := range c.writes {
		w.earlier = nil
		if w.hiddenIn != 0 && w.hiddenIn == s.attempt.number {
			continue
		}
		s.set(w.name, w.entry)
		s.pending.remove(w)
	}
	c.fate = kept
	// A later unit that points to this one must not keep all the earlier ones in memory.
	c.writes, c.sources = nil, nil
	clear(c.fewWrites[:])
	clear(c.fewSources[:])
	for i := range c.own {
		c.own[i].earlier = nil
	}
}

// Package state is what a map remembers from one burst to the next: the ids that unique
// has seen, counters, and remembered values.
//
// A Store holds what is committed. Each unit of work has Changes, which later bursts see at once, and which
// stand or fall with the unit. Bursts must take turns, and their units must commit in the order of those turns.
// A keeper fills the Store with Load, and writes its Records with each commit. Without one, state lives in memory.
package state

import (
	"runtime"
	"sync"
	"time"
)

// kind tells the uses of state apart, so that each has names of its own.
type kind uint8

const (
	seen kind = iota
	counter
	remembered
	control
	kinds
)

// name is the full name of an entry.
type name struct {
	kind kind
	key  string
	hash uint64 // of the key
}

func nameOf(k kind, key string) name { return name{k, key, hashOf(key)} }

// entry is a piece of state. The zero entry stands for none.
type entry struct {
	// data is a counter's digits, or a remembered value as it is stored.
	data []byte
	// until is when the entry expires, in Unix milliseconds.
	until int64
}

// forever is the latest time that a table can hold.
const forever = 1<<48 - 1

func (e entry) exists() bool { return e.until != 0 }

// Store is the state of one map. It is safe for concurrent use.
type Store struct {
	now func() time.Time
	// idLifetime is unique's for, in milliseconds, or 0.
	idLifetime int64

	mu        sync.Mutex
	memory    *offHeap
	committed [kinds]table
	pending   pendingWrites
	attempt   attempt
	attempts  uint64 // so far
	// prefetched only keeps the compiler from dropping the reads of prefetch.
	prefetched uint32
}

// New returns an empty Store, whose entries expire by the given clock.
func New(now func() time.Time) *Store {
	s := &Store{now: now, memory: new(offHeap)}
	runtime.AddCleanup(s, (*offHeap).freeAll, s.memory)
	s.Reset()
	return s
}

// Reset empties the Store and frees its memory, as before it is loaded again. No unit that is open may commit afterwards.
func (s *Store) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.memory.freeAll()
	for k := range s.committed {
		s.committed[k] = table{memory: s.memory}
	}
	s.pending = pendingWrites{}
	s.attempt = attempt{}
}

// KeepIDsFor names the lifetime that Duplicate will be given. It is stored with each id, so that
// a later change of it applies to the ids that are loaded then. Call it before the first Load.
func (s *Store) KeepIDsFor(lifetime time.Duration) { s.idLifetime = lifetime.Milliseconds() }

// Len returns the number of committed entries, with the expired ones that no commit has removed yet.
func (s *Store) Len() (entries int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.committed {
		entries += s.committed[i].len()
	}
	return entries
}

func (s *Store) set(n name, e entry) { s.committed[n.kind].set(n.key, n.hash, e) }

// expiry returns when an entry that is written now must expire. A lifetime of 0 has no end.
func (s *Store) expiry(lifetime time.Duration) int64 {
	if lifetime == 0 {
		return forever
	}
	return max(s.now().Add(lifetime).UnixMilli(), 1)
}

func (s *Store) alive(e entry) bool {
	return e.until == forever || e.exists() && e.until > s.now().UnixMilli()
}

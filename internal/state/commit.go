package state

import (
	"slices"
	"strconv"

	"kafka-adapter/internal/work"
)

// spareTombstones is how many expired entries a commit removes beyond the number that it writes.
const spareTombstones = 20_000

// attempt is one try to commit some units. What it holds counts only if the try succeeds.
type attempt struct {
	batch  *work.Batch
	number uint64 // from 1
	units  []*Changes
	// controls holds the last control number that was given out for each key.
	controls map[string]int64
	expired  []name
}

// TakesBundles implements work.Bundler.
func (*Changes) TakesBundles() {}

// Join implements work.Joiner.
func (c *Changes) Join(b *work.Batch) {
	s := c.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempt.batch != b {
		s.attempts++
		s.attempt = attempt{batch: b, number: s.attempts}
	}
	s.attempt.units = append(s.attempt.units, c)
	// A commit is a prefix, so whatever these writes hide is part of it, or has been settled.
	for _, w := range c.writes {
		for w.earlier != nil && w.earlier.by.fate == dropped {
			w.earlier = w.earlier.earlier
		}
		if w.earlier != nil {
			w.earlier.hiddenIn = s.attempt.number
		}
	}
}

// Control returns the next number of a series that runs from first to last, and then starts again. It is for an output,
// during a commit and before the keeper asks for the Records. If that commit fails, the next gets the same numbers.
func (s *Store) Control(key string, first, last int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempt.controls == nil {
		s.attempt.controls = map[string]int64{}
	}
	n, _ := s.lastControl(key)
	if n > 0 && (n < first || n > last) {
		n = s.changeRange(key, n, first, last)
	}
	if n >= first && n < last {
		n++
	} else {
		n = first
	}
	s.attempt.controls[key] = n
	return n
}

func (s *Store) lastControl(key string) (n int64, given bool) {
	if n, given := s.attempt.controls[key]; given {
		return n, true
	}
	e := s.committed[control].get(key, hashOf(key))
	if !e.exists() {
		return 0, false
	}
	return e.number(), true
}

// changeRange notes the number at which a series leaves its range, so that a change back repeats
// no number. It returns where the series last left the new range, or 0 if it has never been there.
func (s *Store) changeRange(key string, leftAt, first, last int64) (resumeAt int64) {
	for change := 1; ; change++ {
		earlier := key + " before change " + strconv.Itoa(change)
		n, given := s.lastControl(earlier)
		if !given {
			s.attempt.controls[earlier] = leftAt
			return resumeAt
		}
		if n >= first && n <= last {
			resumeAt = n
		}
	}
}

// Records returns what the commit in progress must store: the last value of each
// entry that its units have changed, and tombstones for some entries that have expired.
func (s *Store) Records() []Record {
	writes := s.attemptedWrites()
	records := make([]Record, len(writes))
	e := recordEncoder{idLifetime: s.idLifetime}
	for i, w := range writes {
		records[i] = e.encode(w.name, w.entry)
	}
	return records
}

func (s *Store) attemptedWrites() []*write {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := make([]*write, 0, len(s.attempt.units))
	for _, c := range s.attempt.units {
		for _, w := range c.writes {
			if w.hiddenIn != s.attempt.number {
				writes = append(writes, w)
			}
		}
	}
	for key, n := range s.attempt.controls {
		writes = append(writes, &write{name: nameOf(control, key), entry: numbered(n)})
	}
	s.findExpired(len(writes) + spareTombstones)
	for _, n := range s.attempt.expired {
		writes = append(writes, &write{name: n})
	}
	return writes
}

// Expiring reports whether a commit now would look for expired entries.
func (s *Store) Expiring() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now().UnixMilli()
	for _, k := range expiringKinds {
		for i := range s.committed[k].shards {
			if s.committed[k].shards[i].due(now) {
				return true
			}
		}
	}
	return false
}

var expiringKinds = []kind{remembered, seen}

// findExpired notes expired entries in the attempt, and stops soon after it has enough.
func (s *Store) findExpired(enough int) {
	now := s.now().UnixMilli()
	s.attempt.expired = nil
	for _, k := range expiringKinds {
		for i := range s.committed[k].shards {
			shard := &s.committed[k].shards[i]
			if !shard.due(now) || len(s.attempt.expired) >= enough {
				continue
			}
			for key := range shard.expired(now) {
				if n := nameOf(k, key); s.pending.get(n) == nil { // or else it is about to be replaced
					s.attempt.expired = append(s.attempt.expired, n)
				}
			}
		}
	}
}

// Stored says that the Records are committed. They then count even if a later step of the commit fails.
func (s *Store) Stored() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepAttempt()
}

func (s *Store) keepAttempt() {
	for _, n := range s.attempt.expired {
		s.set(n, entry{})
	}
	for key, n := range s.attempt.controls {
		s.set(nameOf(control, key), numbered(n))
	}
	for some := range slices.Chunk(s.attempt.units, 32) {
		s.prefetch(some)
		for _, c := range some {
			c.keep()
		}
	}
	s.attempt = attempt{}
}

// prefetch reads the slots that the units' writes will go to. The processor waits for these together, and not one by one.
func (s *Store) prefetch(units []*Changes) {
	for _, c := range units {
		for _, w := range c.writes {
			if slots := s.committed[w.kind].shardOf(w.hash).slots; len(slots) > 0 {
				s.prefetched += slots[w.hash&uint64(len(slots)-1)]
			}
		}
	}
}

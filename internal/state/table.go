package state

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"iter"
	"math/bits"
)

// A table is cut into shards, so that growing, compacting and looking for expired entries each take a moment only.
const (
	shardBits = 8
	shards    = 1 << shardBits
	untilSize = 6
)

// A slot's top bits come from its key's hash. Most slots that a search passes then cost no look at their keys, which are seldom in the cache.
const (
	offsetMask = 1<<28 - 1
	tagMask    = 0xf << 28
)

func tagOf(hash uint64) uint32 { return uint32(hash>>(32-shardBits)) & tagMask }

var seed = maphash.MakeSeed()

// table holds entries in about 15 bytes more than their keys and data take, where
// the garbage collector need not look. The zero table is empty, and needs only its memory.
type table struct {
	memory *offHeap
	shards [shards]shard
}

// shard is a hash table with linear probing.
type shard struct {
	// slots holds 0, or an entry's tag and its offset in packed plus 1.
	slots []uint32
	// packed holds, for each entry, its key, its expiry and its data.
	packed []byte
	count  int
	waste  int // bytes of entries that were replaced or removed
	// earliest is at or before the first expiry, and no search for expired entries comes before notBefore.
	earliest, notBefore int64
}

func hashOf(key string) uint64 { return maphash.String(seed, key) }

func (t *table) shardOf(hash uint64) *shard { return &t.shards[hash>>(64-shardBits)] }

func (t *table) len() (count int) {
	for i := range t.shards {
		count += t.shards[i].count
	}
	return count
}

// get returns an entry whose data is valid until the next set.
func (t *table) get(key string, hash uint64) entry {
	s := t.shardOf(hash)
	if s.count == 0 {
		return entry{}
	}
	slot := s.slots[s.find(key, hash)]
	if slot == 0 {
		return entry{}
	}
	_, e, _ := s.unpack(slot)
	return e
}

// set stores a copy of e. The zero entry removes the key.
func (t *table) set(key string, hash uint64, e entry) {
	s := t.shardOf(hash)
	if s.count >= len(s.slots)/4*3 {
		s.index(t.memory, s.count+1)
	}
	i := s.find(key, hash)
	if s.slots[i] != 0 {
		_, _, size := s.unpack(s.slots[i])
		s.waste += size
		s.count--
	}
	switch {
	case e.exists():
		s.slots[i] = tagOf(hash) | s.pack(t.memory, key, e)
		s.count++
	case s.slots[i] != 0:
		s.vacate(i)
	}
	if s.waste > len(s.packed)/4+1024 {
		s.compact(t.memory)
	}
}

// find returns the index of the slot that has key, or of the empty one where it belongs.
func (s *shard) find(key string, hash uint64) uint64 {
	mask := uint64(len(s.slots) - 1)
	i := hash & mask
	tag := tagOf(hash)
	for s.slots[i] != 0 && (s.slots[i]&tagMask != tag || string(s.keyAt(s.slots[i])) != key) {
		i = (i + 1) & mask
	}
	return i
}

// vacate empties a slot, and moves up the entries that were pushed past it.
func (s *shard) vacate(hole uint64) {
	mask := uint64(len(s.slots) - 1)
	for i := (hole + 1) & mask; s.slots[i] != 0; i = (i + 1) & mask {
		home := maphash.Bytes(seed, s.keyAt(s.slots[i]))
		if (i-home)&mask >= (i-hole)&mask {
			s.slots[hole] = s.slots[i]
			hole = i
		}
	}
	s.slots[hole] = 0
}

// index makes new slots, with room for so many entries.
func (s *shard) index(memory *offHeap, entries int) {
	old := s.slots
	s.slots = memory.slots(max(8, 1<<bits.Len(uint(entries*4/3))))
	defer memory.freeSlots(old)
	mask := uint64(len(s.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := maphash.Bytes(seed, s.keyAt(slot)) & mask
		for s.slots[i] != 0 {
			i = (i + 1) & mask
		}
		s.slots[i] = slot
	}
}

// compact frees the waste.
func (s *shard) compact(memory *offHeap) {
	packed := memory.bytes(withRoom(len(s.packed) - s.waste))
	for i, slot := range s.slots {
		if slot != 0 {
			_, _, size := s.unpack(slot)
			s.slots[i] = slot&tagMask | uint32(len(packed)+1)
			packed = append(packed, s.packed[slot&offsetMask-1:][:size]...)
		}
	}
	memory.freeBytes(s.packed)
	s.packed, s.waste = packed, 0
	if s.count < len(s.slots)/8 {
		s.index(memory, s.count)
	}
}

func withRoom(size int) int { return size + size/8 + 64 }

func (s *shard) pack(memory *offHeap, key string, e entry) (slot uint32) {
	if size := len(s.packed) + len(key) + len(e.data) + untilSize + 2*binary.MaxVarintLen32; size > cap(s.packed) {
		larger := append(memory.bytes(withRoom(size)), s.packed...)
		memory.freeBytes(s.packed)
		s.packed = larger
	}
	if len(s.packed) >= offsetMask {
		mustHaveMemory(errors.New("it has outgrown 50 GB"))
	}
	slot = uint32(len(s.packed) + 1)
	s.packed = append(binary.AppendUvarint(s.packed, uint64(len(key))), key...)
	s.packed = binary.LittleEndian.AppendUint32(s.packed, uint32(e.until))
	s.packed = binary.LittleEndian.AppendUint16(s.packed, uint16(e.until>>32))
	s.packed = append(binary.AppendUvarint(s.packed, uint64(len(e.data))), e.data...)
	if s.earliest == 0 || e.until < s.earliest {
		s.earliest = e.until
	}
	return slot
}

func (s *shard) keyAt(slot uint32) []byte {
	key, _ := cutCounted(s.packed[slot&offsetMask-1:])
	return key
}

func (s *shard) unpack(slot uint32) (key []byte, e entry, size int) {
	start := s.packed[slot&offsetMask-1:]
	key, rest := cutCounted(start)
	e.until = int64(binary.LittleEndian.Uint32(rest)) | int64(binary.LittleEndian.Uint16(rest[4:]))<<32
	e.data, rest = cutCounted(rest[untilSize:])
	return key, e, len(start) - len(rest)
}

func cutCounted(data []byte) (counted, rest []byte) {
	count, size := binary.Uvarint(data)
	end := size + int(count)
	return data[size:end:end], data[end:]
}

// entriesPerMillisecond paces the search for expired entries, so that a shard in which some are always expiring is not
// read through for every commit.
const entriesPerMillisecond = 4

// due reports whether it is time to look for expired entries.
func (s *shard) due(now int64) bool { return s.count > 0 && s.earliest <= now && s.notBefore <= now }

// expired visits the keys of the entries that have expired. Until they are removed, the shard becomes due again.
func (s *shard) expired(now int64) iter.Seq[string] {
	return func(yield func(string) bool) {
		s.notBefore = now + int64(s.count/entriesPerMillisecond)
		earliest := int64(forever)
		for _, slot := range s.slots {
			if slot == 0 {
				continue
			}
			key, e, _ := s.unpack(slot)
			earliest = min(earliest, e.until)
			if e.until <= now && !yield(string(key)) {
				return
			}
		}
		s.earliest = earliest
	}
}

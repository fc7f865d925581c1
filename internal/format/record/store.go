package record

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"kafka-adapter/internal/format/jsonscan"
)

// Entries is the content of a look-up table. Its keys are those that Value.Key gives.
type Entries interface {
	// Entry returns the value of a key. It may live in a.
	Entry(a *Arena, key string) (Value, bool)
	Len() int
	// All visits the entries in no particular order.
	All() iter.Seq2[string, Value]
}

// Store holds a look-up table in little more memory than its text takes. Entries are packed
// into blocks that the garbage collector need not scan, and unpacked when they are looked up.
// Packed bytes never change, so a value stays valid whatever is stored later.
//
// The zero Store is empty. Any number of goroutines may read it while none changes it.
type Store struct {
	// slots is a hash table with linear probing. A slot is 0, or holds from the top
	// 16 bits of its key's hash, its block counted from 1, and its entry's offset there.
	slots  []uint64
	blocks [][]byte
	// columns are the field names of the first object, which most others share.
	columns []string
	// whole holds the values that are not packed: the first few, large ones, and those that point to more than text.
	whole   []Value
	early   int // the size of those first few
	scratch []byte

	used    int // slots, with those of deleted keys
	live    int // entries
	written int // entries and deletions in the blocks
}

const (
	blockBits = 20
	hashShift = 48
	// largestPacked bounds what one look-up has to unpack.
	largestPacked = 2048
	// keptWhole is how much comes before packing starts. A small table would save little, and its look-ups would be slower.
	keptWhole = 1 << 20
)

// An entry is its key, and then a deletion or a value. A value begins with its marks, its kind and one of these.
const (
	formScalar  = 0 // then n
	formPointer = 1 // then a count plus 1 and the content, or 0 for the entry's key or the columns
)

// Two tags that no kind has.
const (
	tagDeleted = 15<<1 | formScalar
	tagWhole   = 15<<1 | formPointer // then an index into whole
)

var storeSeed = maphash.MakeSeed()

// Len implements Entries.
func (s *Store) Len() int { return s.live }

// Entry implements Entries.
func (s *Store) Entry(a *Arena, key string) (Value, bool) {
	if s.live == 0 {
		return Value{}, false
	}
	u := unpacker{store: s}
	if slot, _ := u.find(key); *slot == 0 || u.deleted() {
		return Value{}, false
	}
	return u.value(a), true
}

// All implements Entries.
func (s *Store) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, slot := range s.slots {
			if !s.holds(slot) {
				continue
			}
			if u := s.open(slot); !yield(u.key, u.value(nil)) {
				return
			}
		}
	}
}

// Set stores a copy of key and v, and reports whether that replaced an entry.
func (s *Store) Set(key string, v Value) (replaced bool) {
	entry := appendChars(s.scratch[:0], key)
	if left := v.deduct(largestPacked, 0); left < 0 || s.early < keptWhole {
		s.early = min(s.early+ItemSize+largestPacked-left, keptWhole)
		entry = s.packWhole(entry, v.clone())
	} else {
		entry = s.pack(entry, key, v)
	}
	s.live++
	return s.write(key, entry)
}

// Delete removes a key's entry, if it has one.
func (s *Store) Delete(key string) {
	if s.live == 0 {
		return
	}
	if slot, _ := s.find(key); s.holds(*slot) {
		s.write(key, append(appendChars(s.scratch[:0], key), tagDeleted))
	}
}

func (s *Store) write(key string, entry []byte) (replaced bool) {
	s.scratch = entry
	if s.used >= len(s.slots)/4*3 {
		s.grow()
	}
	slot, hash := s.find(key)
	if replaced = s.holds(*slot); replaced {
		s.live--
	} else if *slot == 0 {
		s.used++
	}
	last := len(s.blocks) - 1
	if last < 0 || len(s.blocks[last])+len(entry) > min(cap(s.blocks[last]), 1<<blockBits) {
		last++
		s.blocks = append(s.blocks, make([]byte, 0, max(len(entry), 1<<min(10+last, blockBits))))
	}
	*slot = hash>>hashShift<<hashShift | uint64(last+1)<<blockBits | uint64(len(s.blocks[last]))
	s.blocks[last] = append(s.blocks[last], entry...)
	s.written++
	if s.written > 2*s.live+64 {
		s.compact()
	}
	return replaced
}

// find returns the slot that has key, or the empty one where it belongs.
func (s *Store) find(key string) (slot *uint64, hash uint64) { return (&unpacker{store: s}).find(key) }

// find is Store.find, and leaves u at the value of the entry that it finds.
func (u *unpacker) find(key string) (slot *uint64, hash uint64) {
	slots := u.store.slots
	hash = maphash.String(storeSeed, key)
	for i := hash; ; i++ {
		slot = &slots[i&uint64(len(slots)-1)]
		if *slot == 0 || *slot>>hashShift == hash>>hashShift && u.open(*slot) == key {
			return slot, hash
		}
	}
}

func (s *Store) holds(slot uint64) bool { return slot != 0 && !s.open(slot).deleted() }

func (s *Store) grow() {
	old := s.slots
	s.slots = make([]uint64, max(2*len(old), 8))
	for _, slot := range old {
		if slot != 0 {
			free, _ := s.find(s.open(slot).key)
			*free = slot
		}
	}
}

// compact frees what replaced and deleted entries take.
func (s *Store) compact() {
	var fresh Store
	for key, v := range s.All() {
		fresh.Set(key, v)
	}
	*s = fresh
}

func appendChars(dst []byte, chars string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(chars))), chars...)
}

func (s *Store) packWhole(dst []byte, v Value) []byte {
	s.whole = append(s.whole, v)
	return binary.AppendUvarint(append(dst, tagWhole), uint64(len(s.whole)-1))
}

func (s *Store) pack(dst []byte, key string, v Value) []byte {
	tag := uint64(uint32(v.aux))<<5 | uint64(v.kind)<<1
	switch {
	case v.hasChars() || v.kind == List || v.kind == Object && v.hidden() == nil:
		dst = binary.AppendUvarint(dst, tag|formPointer)
	case v.ptr == nil:
		return binary.AppendVarint(binary.AppendUvarint(dst, tag|formScalar), v.n)
	default:
		return s.packWhole(dst, v.clone())
	}
	implied := v.hasChars() && v.chars() == key || v.kind == Object && s.hasColumns(v.Fields())
	if implied {
		dst = append(dst, 0)
	} else {
		dst = binary.AppendUvarint(dst, uint64(v.n)+1)
		if v.hasChars() {
			dst = append(dst, v.chars()...)
		}
	}
	for _, item := range v.Items() {
		dst = s.pack(dst, key, item)
	}
	for _, field := range v.Fields() {
		if !implied {
			dst = appendChars(dst, field.Name)
		}
		dst = s.pack(dst, key, field.Value)
	}
	return dst
}

func (s *Store) hasColumns(fields []Field) bool {
	if s.columns == nil {
		s.columns = make([]string, len(fields))
		for i := range fields {
			s.columns[i] = strings.Clone(fields[i].Name)
		}
	}
	return slices.EqualFunc(fields, s.columns, func(f Field, name string) bool { return f.Name == name })
}

// unpacker reads one entry.
type unpacker struct {
	store *Store
	key   string
	rest  []byte
}

func (s *Store) open(slot uint64) *unpacker {
	u := &unpacker{store: s}
	u.open(slot)
	return u
}

// open goes to the value of a slot's entry, and returns its key.
func (u *unpacker) open(slot uint64) string {
	u.rest = u.store.blocks[slot&(1<<hashShift-1)>>blockBits-1][slot&(1<<blockBits-1):]
	u.key = u.chars(u.count())
	return u.key
}

func (u *unpacker) deleted() bool { return u.rest[0] == tagDeleted }

func (u *unpacker) count() uint64 {
	n, size := binary.Uvarint(u.rest)
	u.rest = u.rest[size:]
	return n
}

func (u *unpacker) chars(n uint64) string {
	chars := jsonscan.View(u.rest[:n])
	u.rest = u.rest[n:]
	return chars
}

func (u *unpacker) value(a *Arena) Value {
	tag := u.count()
	if tag == tagWhole {
		return u.store.whole[u.count()]
	}
	kind, aux := Kind(tag>>1&15), int32(uint32(tag>>5))
	if tag&1 == formScalar {
		n, size := binary.Varint(u.rest)
		u.rest = u.rest[size:]
		return Value{kind: kind, aux: aux, n: n}
	}
	var v Value
	switch n := u.count(); {
	case kind == List:
		items := a.Values(int(n - 1))
		for i := range items {
			items[i] = u.value(a)
		}
		v = NewList(items)
	case kind == Object && n == 0:
		fields := a.Fields(len(u.store.columns))
		for i, name := range u.store.columns {
			fields[i].Set(name, u.value(a))
		}
		v = NewObject(fields)
	case kind == Object:
		fields := a.Fields(int(n - 1))
		for i := range fields {
			name := u.chars(u.count())
			fields[i].Set(name, u.value(a))
		}
		v = NewObject(fields)
	case n == 0:
		v = NewText(u.key)
	default:
		v = NewText(u.chars(n - 1))
	}
	v.kind, v.aux = kind, aux
	return v
}

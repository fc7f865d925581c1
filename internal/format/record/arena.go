package record

import (
	"kafka-adapter/internal/format/jsonscan"
)

// Arena is memory that one goroutine reuses from message to message. Values
// made with it point into it and into the bytes that they were decoded from:
// they are valid until Reset, and while those bytes are unchanged.
//
// The zero Arena is ready. A nil *Arena makes values that own their memory.
type Arena struct {
	values slab[Value]
	fields slab[Field]
	bytes  slab[byte]
	// Stack and Scratch are for a decoder to reuse while it reads one value.
	Stack   []Field
	Scratch []byte
}

// Reset ends the life of every value made with a.
func (a *Arena) Reset() {
	if a == nil {
		return
	}
	a.values.used, a.fields.used, a.bytes.used = 0, 0, 0
}

// Values returns room for the n items of a list, which the caller must all set.
func (a *Arena) Values(n int) []Value {
	if a == nil {
		return make([]Value, n)
	}
	return a.values.take(n)
}

// Fields returns room for the n fields of an object, which the caller must all set.
func (a *Arena) Fields(n int) []Field {
	if a == nil {
		return make([]Field, n)
	}
	return a.fields.take(n)
}

// SpareFields returns room for a few fields without taking it. What is set there stays
// if the next use of a is to call Fields, for no more than n. The Arena must not be nil.
func (a *Arena) SpareFields(n int) []Field {
	spare := a.fields.take(n)
	a.fields.used -= n
	return spare
}

// Copy returns a copy of data.
func (a *Arena) Copy(data []byte) string {
	copied := a.Room(len(data))[:len(data)]
	copy(copied, data)
	return jsonscan.View(copied)
}

// Join returns first followed by second.
func (a *Arena) Join(first, second string) string {
	joined := a.Room(len(first) + len(second))
	return jsonscan.View(append(append(joined, first...), second...))
}

// Room returns an empty slice that can take n bytes.
func (a *Arena) Room(n int) []byte {
	if a == nil {
		return make([]byte, 0, n)
	}
	return a.bytes.take(n)[:0]
}

// Borrow returns data as a string that lives as long as a's values do.
func (a *Arena) Borrow(data []byte) string {
	if a == nil {
		return string(data)
	}
	return jsonscan.View(data)
}

// A slab hands out pieces of one block. When that is full it starts a larger
// one, and leaves the old block to the values that point into it.
type slab[T Value | Field | byte] struct {
	block []T
	used  int
}

// largestBlock keeps one huge message from pinning its memory for good.
const largestBlock = 1 << 16

func (s *slab[T]) take(n int) []T {
	if n > len(s.block)-s.used {
		if n > largestBlock/2 {
			return make([]T, n)
		}
		s.block, s.used = make([]T, min(max(2*len(s.block), 2*n, 64), largestBlock)), 0
	}
	s.used += n
	return s.block[s.used-n : s.used : s.used]
}

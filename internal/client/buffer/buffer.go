// Package buffer recycles the large byte slices that replies and batches live
// in, so that steady reading and writing leave the garbage collector idle.
package buffer

import (
	"math/bits"
	"sync"
)

const (
	smallestClass = 9  // 512 bytes
	largestClass  = 24 // 16 MiB; larger buffers are rare, and are not kept
)

var pools [largestClass + 1]sync.Pool

// Buffer holds bytes until Release.
type Buffer struct {
	Bytes []byte
}

// Capacity returns the capacity of the buffer that Get(size) returns.
func Capacity(size int) int {
	if class := classOf(size); class <= largestClass {
		return 1 << class
	}
	return size
}

// Get returns an empty buffer with room for size bytes.
func Get(size int) *Buffer {
	if class := classOf(size); class <= largestClass {
		if b, ok := pools[class].Get().(*Buffer); ok {
			return b
		}
	}
	return &Buffer{Bytes: make([]byte, 0, Capacity(size))}
}

// Release hands the buffer back. Nothing may refer to its bytes afterwards.
func (b *Buffer) Release() {
	class := bits.Len(uint(cap(b.Bytes))) - 1
	if class >= smallestClass && cap(b.Bytes) <= 1<<largestClass {
		b.Bytes = b.Bytes[:0]
		pools[class].Put(b)
	}
}

func classOf(size int) int {
	return max(smallestClass, bits.Len(uint(max(size, 1)-1)))
}

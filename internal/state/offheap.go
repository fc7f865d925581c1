package state

import (
	"fmt"
	"unsafe"

	"modernc.org/memory"
)

// offHeap gives a table its memory. On Go's heap it would cost twice its size, since the
// collector lets a heap double between collections. What it gives is valid only until it is freed.
type offHeap struct {
	allocator memory.Allocator
}

// bytes returns an empty slice that has room for size bytes or more. Room costs nothing until it is used.
func (h *offHeap) bytes(size int) []byte {
	data, err := h.allocator.Malloc(size)
	mustHaveMemory(err)
	return data[:0]
}

// slots returns count zeros.
func (h *offHeap) slots(count int) []uint32 {
	data, err := h.allocator.UnsafeCalloc(count * 4)
	mustHaveMemory(err)
	return unsafe.Slice((*uint32)(data), count)
}

func (h *offHeap) freeBytes(data []byte) { mustHaveMemory(h.allocator.Free(data)) }

func (h *offHeap) freeSlots(slots []uint32) {
	mustHaveMemory(h.allocator.UnsafeFree(unsafe.Pointer(unsafe.SliceData(slots))))
}

// freeAll leaves h ready for use again.
func (h *offHeap) freeAll() { mustHaveMemory(h.allocator.Close()) }

// mustHaveMemory ends the process, as a failure of make would.
func mustHaveMemory(err error) {
	if err != nil {
		panic(fmt.Errorf("no memory for the map's state: %w", err))
	}
}

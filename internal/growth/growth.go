// Package growth sizes the buffers that hold one message of a stream.
package growth

// lastDoubling is the size from which a buffer grows all the way at once. The system
// supplies its pages only as they are filled, whereas outgrown buffers would add up.
const lastDoubling = 8 << 20

// Next returns the size that follows size, for a buffer that need never be larger than most.
func Next(size, most int) int {
	if size >= lastDoubling {
		return most
	}
	return min(2*size, most)
}

package work

import (
	"time"

	"kafka-adapter/header"
)

// Batching holds the limits of a logical message (-LMM).
type Batching struct {
	Count int64 // -LMC
	Size  int64 // -LMS
	// Wait is how long a watch lets one fill up (-LSN).
	Wait time.Duration
}

// Logical decides where a logical message ends.
type Logical struct {
	Limits Batching
	Count  int // of the messages in it
	size   int64
}

// Add counts m, or reports false if m would take it past its size. The first message always fits.
func (l *Logical) Add(m *header.Message) bool {
	size := l.size + int64(m.Size())
	if l.Count > 0 && size > l.Limits.Size {
		return false
	}
	l.Count++
	l.size = size
	return true
}

// Full reports whether it has reached a limit.
func (l *Logical) Full() bool {
	return l.size >= l.Limits.Size || int64(l.Count) == l.Limits.Count
}

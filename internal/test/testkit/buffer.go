package testkit

import (
	"strings"
	"sync"
)

// Buffer collects output while the test reads it.
type Buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *Buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// Lines counts the lines that have ended.
func (b *Buffer) Lines() int { return strings.Count(b.String(), "\n") }

package rules

import (
	"strings"
	"sync"
	"sync/atomic"
)

// A memo keeps what is built from a text, such as a layout or a pattern. Messages
// may supply such texts, so it keeps only short ones, and starts over when it is full.
type memo[T any] struct {
	build func(string) (T, error)
	built sync.Map
	count atomic.Int32
}

func (m *memo[T]) get(source string) (T, error) {
	const most, longest = 256, 1024
	if known, ok := m.built.Load(source); ok {
		return known.(T), nil
	}
	source = strings.Clone(source) // it may point into an arena
	result, err := m.build(source)
	if err == nil && len(source) <= longest {
		if m.count.Add(1)%most == 0 {
			m.built.Clear()
		}
		m.built.Store(source, result)
	}
	return result, err
}

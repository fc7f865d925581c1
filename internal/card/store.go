package card

import (
	"errors"
	"io"
	"slices"
	"sync"
)

// Store holds one value of each type. The zero Store is empty, and it is safe for concurrent use.
type Store struct {
	mu     sync.Mutex
	things []any
}

// Keep returns the store's T. Create makes it the first time, and must not use the store. If create is nil, T starts as zero.
func Keep[T any](s *Store, create func() *T) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, thing := range s.things {
		if found, ok := thing.(*T); ok {
			return found
		}
	}
	made := new(T)
	if create != nil {
		made = create()
	}
	s.things = append(s.things, made)
	return made
}

func (s *Store) all() []any {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.things)
}

// Close closes the things that are an io.Closer, the latest first.
func (s *Store) Close() (err error) {
	for _, thing := range slices.Backward(s.all()) {
		if closer, ok := thing.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	return err
}

package adapter

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

// FileStore keeps offsets in a JSON file, which each Save replaces atomically.
// While it is open it locks PATH.lock, so that two readers cannot take turns
// overwriting each other's place.
type FileStore struct {
	path string
	lock *flock.Flock

	mu      sync.Mutex
	offsets Offsets // nil once closed
}

// OpenFileStore locks and reads the file at path, which need not exist yet.
func OpenFileStore(path string) (*FileStore, error) {
	// Replacing a link would leave the file that it points to behind.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	lock := safefile.NewLock(path+".lock", 0o600)
	locked, err := lock.TryLock()
	if err != nil {
		err = fault.New(fault.Load, "cannot lock the offset file %s: %w", path, err)
		return nil, fault.Hint(err, "its folder must exist and be writable")
	}
	if !locked {
		err = fault.New(fault.Load, "the offset file %s is in use", path)
		return nil, fault.Hint(err, "stop the other launcher, or share the work through -GID with offsets in Kafka")
	}
	offsets, err := readOffsetFile(path)
	if err != nil {
		_ = lock.Close()
		err = fault.New(fault.Load, "cannot read the offset file %s: %w", path, err)
		return nil, fault.Hint(err, "repair it, or remove it to start where -AOR says")
	}
	return &FileStore{path: path, lock: lock, offsets: offsets}, nil
}

// Load implements OffsetStore. Nil asks for every partition in the file.
func (s *FileStore) Load(_ context.Context, partitions []Partition) (Offsets, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offsets == nil {
		return nil, fmt.Errorf("offset file %s: %w", s.path, fs.ErrClosed)
	}
	if partitions == nil {
		partitions = slices.Collect(maps.Keys(s.offsets))
	}
	found := Offsets{}
	for _, partition := range partitions {
		if position, ok := s.offsets[partition]; ok {
			found[partition] = position
		}
	}
	return found, nil
}

// Save implements OffsetStore.
func (s *FileStore) Save(_ context.Context, offsets Offsets) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offsets == nil {
		return fmt.Errorf("offset file %s: %w", s.path, fs.ErrClosed)
	}
	// A malformed id would keep the file from opening again.
	if _, _, err := feed.SplitTopicIDs(offsets); err != nil {
		return err
	}
	merged := maps.Clone(s.offsets)
	maps.Copy(merged, offsets)
	if err := writeOffsetFile(s.path, merged); err != nil {
		return fault.New(fault.SourceDown, "cannot save offsets: %w", err)
	}
	s.offsets = merged
	return nil
}

// Close releases the lock. The lock's file stays, since removing it would race with the next owner.
func (s *FileStore) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offsets = nil
	return s.lock.Close()
}

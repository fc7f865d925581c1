package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/textfile"
)

const offsetFileVersion = 1

type offsetFile struct {
	Version int           `json:"version"`
	Offsets []offsetEntry `json:"offsets"`
}

// The pointers tell a field that was left out from a 0.
type offsetEntry struct {
	Topic     string `json:"topic"`
	Partition *int32 `json:"partition"`
	Offset    *int64 `json:"offset"`
	Epoch     *int32 `json:"epoch"`
}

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
	lock := flock.New(path + ".lock")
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
		return maps.Clone(s.offsets), nil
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

func readOffsetFile(path string) (Offsets, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Offsets{}, nil
	}
	// People edit this file to rewind, so it may come back with a BOM or in UTF-16.
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parseOffsetFile(text)
}

func parseOffsetFile(text string) (Offsets, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("it is empty")
	}
	var file offsetFile
	err := json.Unmarshal([]byte(text), &file)
	switch {
	case file.Version > offsetFileVersion:
		return nil, fmt.Errorf("it has version %d, and this program reads version %d", file.Version, offsetFileVersion)
	case err != nil:
		return nil, err
	case file.Version != offsetFileVersion || file.Offsets == nil:
		return nil, fmt.Errorf(`it lacks "version": %d or the list of "offsets"`, offsetFileVersion)
	}
	offsets := Offsets{}
	for i, entry := range file.Offsets {
		if entry.Topic == "" || entry.Partition == nil || entry.Offset == nil || *entry.Partition < 0 || *entry.Offset < 0 {
			return nil, fmt.Errorf("entry %d needs a topic, and a partition and an offset of 0 or more", i+1)
		}
		partition := Partition{Topic: entry.Topic, Index: *entry.Partition}
		if _, repeated := offsets[partition]; repeated {
			return nil, fmt.Errorf("entry %d repeats %s:%d", i+1, partition.Topic, partition.Index)
		}
		offsets[partition] = Position{Offset: *entry.Offset, Epoch: *cmp.Or(entry.Epoch, new(int32(-1)))}
	}
	return offsets, nil
}

func writeOffsetFile(path string, offsets Offsets) error {
	file := offsetFile{Version: offsetFileVersion, Offsets: []offsetEntry{}}
	for partition, position := range offsets {
		file.Offsets = append(file.Offsets, offsetEntry{partition.Topic, &partition.Index, &position.Offset, &position.Epoch})
	}
	slices.SortFunc(file.Offsets, func(a, b offsetEntry) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(*a.Partition, *b.Partition))
	})
	data, err := json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	// The lock makes one name enough, and a crash then leaves no litter to pile up.
	draft, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	_, err = draft.Write(append(data, '\n'))
	if err = cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err = os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// syncFolder makes a rename durable. Windows cannot sync a folder.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(folder.Sync(), folder.Close())
}

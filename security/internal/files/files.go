// Package files reads credential files, and follows them when they are replaced.
package files

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"kafka-adapter/internal/config/textfile"
)

// ReadCertificates returns a file, or the PEM files of a folder as OpenSSL does.
func ReadCertificates(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return textfile.ReadBytes(path)
	}
	entries, err := os.ReadDir(path)
	var all []byte
	for _, entry := range entries {
		// Such a folder also holds other files, sub-folders and dangling links.
		if data, err := textfile.ReadBytes(filepath.Join(path, entry.Name())); err == nil && bytes.Contains(data, []byte("CERTIFICATE-----")) {
			all = append(all, data...)
		}
	}
	return all, err
}

// Followed is a value that is made from files, and made again when their content changes.
type Followed[T any] struct {
	read  func() ([][]byte, error)
	parse func([][]byte) (T, error)

	mu       sync.Mutex
	contents [][]byte
	value    T
	trouble  error
}

// Follow reads and parses for the first time.
func Follow[T any](read func() ([][]byte, error), parse func([][]byte) (T, error)) (*Followed[T], error) {
	f := &Followed[T]{read: read, parse: parse}
	f.Current()
	return f, f.trouble
}

// Current returns the value of the files as they are now. If they are unusable,
// as in the middle of a rotation, it returns the last good value.
func (f *Followed[T]) Current() T {
	f.mu.Lock()
	defer f.mu.Unlock()
	contents, err := f.read()
	if err != nil {
		f.contents, f.trouble = nil, err
		return f.value
	}
	// Contents, because a copy may keep a file's size and time.
	if f.contents != nil && slices.EqualFunc(contents, f.contents, bytes.Equal) {
		return f.value
	}
	value, err := f.parse(contents)
	f.contents, f.trouble = contents, err
	if err == nil {
		f.value = value
	}
	return f.value
}

// Trouble returns why Current last gave an outdated value, or nil. A nil Followed has none.
func (f *Followed[T]) Trouble() error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.trouble
}

package work

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"kafka-adapter/internal/fault"
)

// FileOptions says how a File is written.
type FileOptions struct {
	// Append keeps what the file holds. Without it the first commit replaces
	// the file in one step, and later commits append.
	Append bool
	// Preamble, if set, returns what goes first into a new or empty file.
	Preamble func() []byte
}

// File is an output of bytes: a file, or a stream. It is safe for concurrent use.
type File struct {
	name    string
	options FileOptions
	stream  io.Writer

	mu      sync.Mutex // held by a commit from opening to closing
	written bool
}

// NewFile returns the output for a path. Nothing is opened before a commit.
func NewFile(path string, options FileOptions) *File { return &File{name: path, options: options} }

// NewStream returns the output for a writer, such as standard output.
func NewStream(name string, w io.Writer, preamble func() []byte) *File {
	return &File{name: name, stream: w, options: FileOptions{Preamble: preamble}}
}

// Name returns the path, or the stream's name.
func (f *File) Name() string { return f.name }

// sink is one commit's writing to a File.
type sink struct {
	*File
	out      io.Writer
	handle   *os.File // nil for a stream
	replaces string   // the path that handle is renamed to, if it is a temporary file
	undoSize int64    // the size to cut an appended file back to; -1 if it cannot be cut
	fresh    bool     // the preamble is still to come
	added    int64    // bytes written
	buffer   []byte
}

// open locks the file and makes sure that it can be written, changing nothing that a reader sees.
func (f *File) open() (*sink, error) {
	f.mu.Lock()
	s := &sink{File: f, out: f.stream, undoSize: -1, fresh: !f.written}
	if f.stream != nil {
		return s, nil
	}
	if err := s.openPath(); err != nil {
		f.mu.Unlock()
		return nil, f.failure(err)
	}
	s.out = s.handle
	return s, nil
}

func (s *sink) openPath() error {
	info, err := os.Stat(s.name)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err != nil && !missing:
		return err
	case missing && (s.options.Append || s.written):
		// Another process may be appending too, so a rename could undo its work.
		if s.handle, err = os.OpenFile(s.name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
			s.undoSize, s.fresh = 0, true
		}
		return err
	case missing || info.Mode().IsRegular() && !s.options.Append && !s.written:
		return s.openReplacement(info)
	}
	if s.handle, err = os.OpenFile(s.name, os.O_WRONLY|os.O_APPEND, 0); err == nil && info.Mode().IsRegular() {
		s.undoSize, s.fresh = info.Size(), info.Size() == 0
	}
	return err
}

func (s *sink) openReplacement(old fs.FileInfo) (err error) {
	s.replaces, s.fresh = s.name, true
	mode := fs.FileMode(0o666)
	if old != nil {
		if s.replaces, err = filepath.EvalSymlinks(s.name); err != nil {
			return err
		}
		mode = old.Mode().Perm()
	}
	temporary := filepath.Join(filepath.Dir(s.replaces), fmt.Sprintf(".kafka-adapter-%016x.tmp", rand.Uint64()))
	if s.handle, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return errors.Unwrap(err) // the temporary name would only puzzle
	}
	if old != nil {
		_ = s.handle.Chmod(mode) // undoes the umask; some file systems have no modes
	}
	return nil
}

// hidden reports whether what is written stays out of sight until publish.
func (s *sink) hidden() bool { return s.replaces != "" }

func (s *sink) write(data []byte) error {
	if s.fresh && s.options.Preamble != nil {
		s.buffer = append(s.buffer, s.options.Preamble()...)
	}
	s.fresh = false
	if s.buffer = append(s.buffer, data...); len(s.buffer) < 64<<10 {
		return nil
	}
	return s.flush()
}

func (s *sink) flush() (err error) {
	if len(s.buffer) > 0 {
		var n int
		n, err = s.out.Write(s.buffer)
		s.buffer, s.added = s.buffer[:0], s.added+int64(n)
	}
	return s.failure(err)
}

// sync makes all that was written durable.
func (s *sink) sync() error {
	if err := s.flush(); err != nil || s.handle == nil {
		return err
	}
	return s.failure(syncFile(s.handle))
}

// publish makes the synced bytes final.
func (s *sink) publish() error {
	if s.handle != nil {
		err := s.handle.Close()
		if err == nil && s.hidden() {
			err = os.Rename(s.handle.Name(), s.replaces)
		}
		if err != nil {
			return s.failure(err)
		}
		if s.hidden() || s.undoSize == 0 {
			SyncFolder(filepath.Dir(cmp.Or(s.replaces, s.name)))
		}
	}
	s.written, s.handle = true, nil
	return nil
}

// close takes back what was not published, and unlocks the file.
func (s *sink) close() {
	defer s.mu.Unlock()
	if s.handle == nil {
		return
	}
	// The commit has already failed, with a better error than these could give.
	_ = s.handle.Close()
	if s.hidden() {
		_ = os.Remove(s.handle.Name())
		return
	}
	// Any other size means another writer, whose bytes must stay.
	if info, err := os.Stat(s.name); err == nil && s.added > 0 && s.undoSize >= 0 && info.Size() == s.undoSize+s.added {
		_ = os.Truncate(s.name, s.undoSize)
	}
}

func (f *File) failure(err error) error {
	if err == nil {
		return nil
	}
	var named *fs.PathError
	if errors.As(err, &named) {
		err = named.Err
	}
	if errors.Is(err, syscall.EPIPE) { // its reader will not come back
		err = fault.Mark(fault.NeedsPerson, err)
	}
	return fault.Hint(fault.New(fault.TargetDown, "cannot write %s: %w", f.name, err), "check that it can be written, and the free space")
}

// syncFile is Sync for regular files, and nothing for pipes and devices, which refuse it.
func syncFile(file *os.File) error {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Sync()
}

// SyncFolder makes a new name durable, where the system lets a folder be synced.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

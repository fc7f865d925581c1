// Package safefile is the one writer of files. What it has synced outlasts a
// crash, what it aborts is taken back, and it never cuts another writer's bytes.
//
// Open a File with Append, Overwrite, Replace or ReplaceVia, Write and Sync it,
// and then Publish it. Abort it if any of that fails. Errors are the system's own.
package safefile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// newMode leaves a new file's permissions to the umask, as the shell's > does.
const newMode = 0o666

// File is a file that is being written. A pipe or a device is written as it
// is: nothing is synced, and nothing can be taken back.
type File struct {
	handle     *os.File
	replaces   string // the path that Publish renames a draft to
	regular    bool
	unlisted   bool  // its name may be new, and its folder has not been synced
	stale      bool  // it still holds what is to be overwritten
	size, kept int64 // now, and what Abort goes back to
}

// Append adds to a file, or creates it. Other processes may append too.
func Append(path string) (*File, error) { return inPlace(path, os.O_APPEND) }

// Overwrite writes a file from its start, in place, so that a reader can follow
// it. What it held goes only at the first Write, or at Publish.
func Overwrite(path string) (*File, error) { return inPlace(path, 0) }

func inPlace(path string, flags int) (*File, error) {
	// In a shared folder Linux may refuse O_CREATE for a file that someone else owns.
	handle, err := os.OpenFile(path, os.O_WRONLY|flags, 0)
	if errors.Is(err, fs.ErrNotExist) {
		handle, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, newMode)
	}
	if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return &File{handle: handle}, nil
	}
	size := info.Size()
	return &File{handle: handle, regular: true, unlisted: size == 0, stale: flags&os.O_APPEND == 0, size: size, kept: size}, nil
}

// Replace writes a hidden draft, which takes the file's place at Publish, in
// one step. Links to the file, and its permissions, stay.
func Replace(path string) (*File, error) {
	mode := fs.FileMode(newMode)
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case !old.Mode().IsRegular():
		return Append(path)
	default:
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
		mode = old.Mode().Perm()
	}
	draft := filepath.Join(filepath.Dir(path), fmt.Sprintf(".kafka-adapter-%016x.tmp", rand.Uint64()))
	f, err := openDraft(path, draft, os.O_EXCL, mode)
	if err == nil && old != nil {
		_ = f.handle.Chmod(mode) // undoes the umask; some file systems have no modes
	}
	return f, err
}

// ReplaceVia writes a draft of a fixed name, which takes over path itself at
// Publish. It is for a caller that holds a lock: crashes then leave no drafts to pile up.
func ReplaceVia(path, draft string) (*File, error) {
	return openDraft(path, draft, os.O_TRUNC, newMode)
}

func openDraft(path, draft string, flags int, mode fs.FileMode) (*File, error) {
	handle, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|flags, mode)
	if err != nil {
		return nil, err
	}
	return &File{handle: handle, replaces: path, regular: true}, nil
}

// Handle returns the open file, for its name or for what only a pipe can do.
func (f *File) Handle() *os.File { return f.handle }

// Regular reports whether it is a file on a disk, and no pipe or device.
func (f *File) Regular() bool { return f.regular }

// Hidden reports whether what is written stays out of sight until Publish.
func (f *File) Hidden() bool { return f.replaces != "" }

// Size returns how many bytes a regular file holds, unless another writer has added some.
func (f *File) Size() int64 { return f.size }

func (f *File) Write(data []byte) (int, error) {
	if err := f.dropStale(); err != nil {
		return 0, err
	}
	n, err := f.handle.Write(data)
	f.size += int64(n)
	return n, err
}

func (f *File) dropStale() error {
	if !f.stale {
		return nil
	}
	f.stale, f.size, f.kept = false, 0, 0
	return f.handle.Truncate(0)
}

// Sync makes what was written durable.
func (f *File) Sync() error {
	if !f.regular {
		return nil
	}
	err := f.handle.Sync()
	if err == nil && f.unlisted {
		err = SyncFolder(f.handle.Name())
		f.unlisted = err != nil
	}
	return err
}

// Keep puts what was written so far beyond Abort's reach, unless it is a draft.
func (f *File) Keep() { f.kept = f.size }

// Publish closes the file, and gives a draft its name.
func (f *File) Publish() error {
	if err := cmp.Or(f.dropStale(), f.handle.Close()); err != nil || !f.Hidden() {
		return err
	}
	if err := os.Rename(f.handle.Name(), f.replaces); err != nil {
		return err
	}
	return SyncFolder(f.replaces)
}

// Abort closes the file, and takes back what was written since the latest Keep.
// It reports nothing, since the failure that led to it says more.
func (f *File) Abort() {
	_ = f.handle.Close()
	name := f.handle.Name()
	if f.Hidden() {
		_ = os.Remove(name)
		return
	}
	// A size that is not ours means another writer, whose bytes must stay.
	if info, err := os.Stat(name); err == nil && f.regular && f.size > f.kept && info.Size() == f.size {
		_ = os.Truncate(name, f.kept)
	}
}

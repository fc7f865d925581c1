// Package transfer is the local end of get and put: the files, pipes and
// terminals that messages pass through on their way from and to Kafka.
package transfer

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"kafka-adapter/internal/fault"
)

// Destination is where messages are written.
type Destination struct {
	Path      string // "" or "-" for standard output
	Append    bool
	Overwrite bool
}

func isStandard(path string) bool { return path == "" || path == "-" }

// output is an open Destination.
type output interface {
	io.Writer
	// sync makes what was written safe, or fails if it is known to be lost.
	sync() error
	// keep says that what was written so far is whole, and must stay.
	keep()
	// finish closes the output; failed says whether the work did.
	finish(failed bool) error
}

// open prepares d without changing it. With commits, the messages will not be
// read again, so an earlier run's must not be written over by accident.
func (d Destination) open(stdout io.Writer, commits bool) (output, error) {
	switch {
	case d.Append && d.Overwrite:
		return nil, fault.New(fault.Usage, "--append and --overwrite contradict each other")
	case isStandard(d.Path) && (d.Append || d.Overwrite):
		return nil, fault.New(fault.Usage, "--append and --overwrite need a --file")
	case isStandard(d.Path):
		return newStream(stdout, nil, commits), nil
	}
	_, statErr := os.Lstat(d.Path)
	flags := os.O_WRONLY | os.O_CREATE
	if d.Append {
		flags |= os.O_APPEND
	}
	handle, err := os.OpenFile(d.Path, flags, 0o666) // the umask decides, as with the shell's >
	if err != nil {
		return nil, fault.New(fault.TargetDown, "cannot write the output: %w", err)
	}
	info, err := handle.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return newStream(handle, handle, commits), nil
	}
	if commits && info.Size() > 0 && !d.Append && !d.Overwrite {
		handle.Close()
		return nil, fault.Hint(
			fault.New(fault.Usage, "%s is not empty, and the group will not be given its messages again", d.Path),
			"add --append to keep them, or --overwrite if they have been dealt with")
	}
	f := &file{handle: handle, created: errors.Is(statErr, fs.ErrNotExist), stale: !d.Append}
	if d.Append {
		f.size, f.kept = info.Size(), info.Size()
	}
	return f, nil
}

// file is a regular file. What it held goes only when there is something to
// put in its place, and a failed write leaves no part of a message at its end.
type file struct {
	handle     *os.File
	created    bool  // by us
	listed     bool  // its folder has been synced
	stale      bool  // it still holds what is to be replaced
	size, kept int64 // now, and at the latest keep
	broken     bool  // a write or a sync failed
}

func (f *file) Write(data []byte) (int, error) {
	if err := f.dropStale(); err != nil {
		return 0, err
	}
	n, err := f.handle.Write(data)
	f.size += int64(n)
	return n, f.check(err)
}

func (f *file) dropStale() error {
	if !f.stale {
		return nil
	}
	f.stale = false
	return f.check(f.handle.Truncate(0))
}

func (f *file) sync() error {
	if err := f.check(f.handle.Sync()); err != nil {
		return err
	}
	if f.created && !f.listed {
		f.listed = true
		syncFolder(filepath.Dir(f.handle.Name()))
	}
	return nil
}

func (f *file) keep() {
	if !f.broken {
		f.kept = f.size
	}
}

func (f *file) finish(failed bool) (err error) {
	if !failed {
		// Left as it was, the file would pass for the result of this run.
		err = f.dropStale()
	}
	// A size that is not ours means another writer, whose bytes must stay.
	info, statErr := f.handle.Stat()
	alone := statErr == nil && info.Size() == f.size
	if f.broken && alone && os.Truncate(f.handle.Name(), f.kept) == nil {
		f.size = f.kept
	}
	err = errors.Join(err, f.check(f.handle.Close()))
	if failed && f.created && alone && f.size == 0 {
		_ = os.Remove(f.handle.Name()) // an empty file that stays does no harm
	}
	return err
}

func (f *file) check(err error) error {
	f.broken = f.broken || err != nil
	return writeError(err)
}

// syncFolder makes a new file's name durable, where the file system can.
func syncFolder(path string) {
	if runtime.GOOS == "windows" {
		return
	}
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}

// stream is an output whose bytes cannot be taken back: standard output, a pipe or a device.
type stream struct {
	out    io.Writer
	closer io.Closer // nil for standard output
	handle *os.File  // nil if out is not a file of any kind
	mode   fs.FileMode
}

func newStream(out io.Writer, closer io.Closer, commits bool) *stream {
	s := &stream{out: out, closer: closer, mode: fs.ModeIrregular}
	if handle, ok := out.(*os.File); ok {
		if info, err := handle.Stat(); err == nil {
			s.handle, s.mode = handle, info.Mode().Type()
		}
	}
	// What lies in a pipe counts as delivered, so a larger one would put more
	// committed messages at the mercy of its reader.
	if s.mode == fs.ModeNamedPipe && !commits {
		enlargePipe(s.handle)
	}
	return s
}

func (s *stream) Write(data []byte) (int, error) {
	n, err := s.out.Write(data)
	return n, writeError(err)
}

func (s *stream) sync() error {
	switch {
	case s.mode.IsRegular():
		return writeError(s.handle.Sync())
	case s.mode == fs.ModeNamedPipe:
		return writeError(checkPipe(s.handle))
	}
	return nil
}

func (s *stream) keep() {}

func (s *stream) finish(bool) error {
	if s.closer == nil {
		return nil
	}
	return writeError(s.closer.Close())
}

func writeError(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.TargetDown, "cannot write the output: %w", err)
}

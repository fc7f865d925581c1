package work

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"syscall"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

// FileOptions says how a File is written.
type FileOptions struct {
	// Append keeps what the file holds. Without it the first commit replaces
	// the file in one step, and later commits append.
	Append bool
	// Preamble, if set, returns what goes first into a new or empty file.
	Preamble func() []byte
	// CheckReplace, if set, may refuse the commit that would replace the file.
	CheckReplace func() error
}

// File is the Output for a file, or for a stream.
type File struct {
	name    string
	options FileOptions
	stream  io.Writer

	mu      sync.Mutex // held by a commit from Open to Publish or Abort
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

// Open implements Output.
func (f *File) Open(context.Context) (ByteSink, error) {
	f.mu.Lock()
	if f.stream != nil {
		return &fileSink{File: f, out: f.stream, fresh: !f.written}, nil
	}
	open := safefile.Replace
	if f.options.Append || f.written {
		open = safefile.Append
	} else if f.options.CheckReplace != nil {
		if err := f.options.CheckReplace(); err != nil {
			f.mu.Unlock()
			return nil, err
		}
	}
	file, err := open(f.name)
	if err != nil {
		f.mu.Unlock()
		return nil, f.failure(err)
	}
	return &fileSink{File: f, out: file, file: file, fresh: file.Size() == 0 && (file.Regular() || !f.written)}, nil
}

// fileSink is one commit's writing to a File.
type fileSink struct {
	*File
	out    io.Writer
	file   *safefile.File // nil for a stream
	fresh  bool           // the preamble is still to come
	buffer []byte
}

func (s *fileSink) Hidden() bool { return s.file != nil && s.file.Hidden() }

func (s *fileSink) Write(_ Partition, data []byte) error {
	if s.fresh && s.options.Preamble != nil {
		s.buffer = append(s.buffer, s.options.Preamble()...)
	}
	s.fresh = false
	if s.buffer = append(s.buffer, data...); len(s.buffer) < 64<<10 {
		return nil
	}
	return s.flush()
}

func (s *fileSink) flush() (err error) {
	if len(s.buffer) > 0 {
		_, err = s.out.Write(s.buffer)
		s.buffer = s.buffer[:0]
	}
	return s.failure(err)
}

func (s *fileSink) Prepare(context.Context, []*Progress) error {
	if err := s.flush(); err != nil || s.file == nil {
		return err
	}
	return s.failure(s.file.Sync())
}

func (s *fileSink) Publish(context.Context) error {
	if s.file != nil {
		if err := s.file.Publish(); err != nil {
			return s.failure(err)
		}
	}
	s.written = true
	s.mu.Unlock()
	return nil
}

func (s *fileSink) Abort(_ context.Context, cause error) error {
	if s.file != nil {
		s.file.Abort()
	}
	s.mu.Unlock()
	return cause
}

func (*fileSink) Settle(bool) {}

func (f *File) failure(err error) error { return FileError(f.name, err) }

// FileError says that an output file cannot be written. Nil stays nil.
func FileError(name string, err error) error {
	if err == nil {
		return nil
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err // a draft's name would only puzzle
	}
	if errors.Is(err, syscall.EPIPE) { // its reader will not come back
		err = fault.Mark(fault.NeedsPerson, err)
	}
	return fault.Hint(fault.New(fault.TargetDown, "cannot write %s: %w", name, err), "check that it can be written, and the free space")
}

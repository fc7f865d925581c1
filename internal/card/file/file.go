package file

import (
	"context"
	"io"
	"sync"

	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// bufferSize is how much a commit gathers for one write.
const bufferSize = 64 << 10

// Options say how a File is written.
type Options struct {
	// Append keeps what the file holds. Without it the first commit replaces
	// the file in one step, and later commits append.
	Append bool
	// Preamble, if set, returns what goes first into a new or empty file.
	Preamble func() []byte
	// CheckReplace, if set, may refuse the commit that would replace the file.
	CheckReplace func() error
}

// File is the work.Output for a file or a stream, and its only work.Route.
type File struct {
	name    string
	key     string
	options Options
	stream  io.Writer

	mu      sync.Mutex // held by a commit from Begin to Publish or Abort
	written bool
}

// New returns the output for a path. Nothing is opened before a commit.
func New(path string, options Options) *File {
	return &File{name: path, key: safefile.Resolve(path), options: options}
}

// NewStream returns the output for a writer, such as standard output.
func NewStream(name string, w io.Writer, preamble func() []byte) *File {
	return &File{name: name, key: name, stream: w, options: Options{Preamble: preamble}}
}

// Name returns the path, or the stream's name.
func (f *File) Name() string { return f.name }

// Appends implements card.Shown.
func (f *File) Appends() bool { return f.options.Append }

// Preamble implements card.Shown.
func (f *File) Preamble() []byte {
	if f.options.Preamble == nil {
		return nil
	}
	return f.options.Preamble()
}

// Key implements work.Output.
func (f *File) Key() string { return f.key }

// Output implements work.Route.
func (f *File) Output() work.Output { return f }

// Begin implements work.Output.
func (f *File) Begin(context.Context, *work.Batch) (work.Tx, error) {
	f.mu.Lock()
	if f.stream != nil {
		return &tx{File: f, out: f.stream, fresh: !f.written}, nil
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
	return &tx{File: f, out: file, file: file, fresh: file.Size() == 0 && (file.Regular() || !f.written)}, nil
}

// tx is one commit's writing to a File.
type tx struct {
	*File
	out    io.Writer
	file   *safefile.File // nil for a stream
	fresh  bool           // the preamble is still to come
	buffer []byte
}

func (t *tx) Replaces() bool { return t.file != nil && t.file.Hidden() }

func (t *tx) Stage() work.Stage {
	if t.Replaces() {
		return work.Hidden
	}
	return work.Visible
}

func (t *tx) Write(_ context.Context, r *work.Record) error {
	if t.fresh && t.options.Preamble != nil {
		t.buffer = append(t.buffer, t.options.Preamble()...)
	}
	t.fresh = false
	t.buffer = append(t.buffer, r.Data...)
	if len(t.buffer) < bufferSize {
		return nil
	}
	return t.flush()
}

func (t *tx) flush() (err error) {
	if len(t.buffer) > 0 {
		_, err = t.out.Write(t.buffer)
		t.buffer = t.buffer[:0]
	}
	return t.failure(err)
}

func (t *tx) Prepare(context.Context) error {
	if err := t.flush(); err != nil || t.file == nil {
		return err
	}
	return t.failure(t.file.Sync())
}

func (t *tx) Publish(context.Context) error {
	if t.file != nil {
		if err := t.file.Publish(); err != nil {
			return t.failure(err)
		}
	}
	t.written = true
	t.mu.Unlock()
	return nil
}

func (t *tx) Abort(_ context.Context, cause error) error {
	if t.file != nil {
		t.file.Abort()
	}
	t.mu.Unlock()
	return cause
}

func (*tx) Settle(_ bool, outcome error) error { return outcome }

func (f *File) failure(err error) error { return safefile.Failure(f.name, err) }

package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// bufferSize is how much a commit gathers for one write.
const bufferSize = 256 << 10

// Options say how a File is written.
type Options struct {
	// Append keeps what the file holds. Without it the first commit replaces
	// the file in one step. Later commits append, or replace it again if it has an end such as a trailer.
	Append bool
	// Afresh has every commit replace the file.
	Afresh bool
	// Envelopes, if set, says that records are bodies, and makes the file of them.
	Envelopes wrap.Maker
	// CheckReplace, if set, may refuse the commit that would replace the file.
	CheckReplace func() error
	// Warn must be set if Envelopes is and a file is appended to.
	Warn func(text string)
}

// File is the work.Output for a file or a stream, and its only work.Route.
type File struct {
	name    string
	key     string
	options Options
	stream  io.Writer
	gzip    bool

	// found and series are for dry runs and tests: see card.Wrapped.
	found  *wrap.File
	series bool

	turn chan struct{} // holds a token from a commit's Begin to its Publish or Abort
	// These are guarded by turn.
	left     *wrap.File // as the latest commit left it; nil before the first
	leftSize int64      // another size shows that someone else has written since
	leftEnd  int64      // how many of those bytes close the file
	leftHeld format.Tally
	blocked  chan struct{} // is closed when the latest call that may block has returned
}

func newFile(name, key string, options Options) *File {
	return &File{name: name, key: key, options: options, gzip: options.Envelopes.Gzip(), turn: make(chan struct{}, 1)}
}

// New returns the output for a path. Nothing is opened before a commit.
func New(path string, options Options) *File { return newFile(path, safefile.Resolve(path), options) }

// NewStream returns the output for a writer, such as standard output.
func NewStream(name string, w io.Writer, envelopes wrap.Maker) *File {
	f := newFile(name, name, Options{Envelopes: envelopes})
	f.stream = w
	return f
}

// Name returns the path, or the stream's name.
func (f *File) Name() string { return f.name }

// Appends implements card.Shown.
func (f *File) Appends() bool { return f.options.Append }

// Found implements card.Wrapped.
func (f *File) Found() *wrap.File {
	switch {
	case f.options.Envelopes == nil:
		return nil
	case f.found != nil:
		return f.found.Clone()
	}
	return f.options.Envelopes.New()
}

// Next implements card.Wrapped.
func (f *File) Next() *wrap.File {
	if !f.series {
		return nil
	}
	return f.options.Envelopes.New()
}

// Key implements work.Output.
func (f *File) Key() string { return f.key }

// Output implements work.Route.
func (f *File) Output() work.Output { return f }

// Begin implements work.Output.
func (f *File) Begin(ctx context.Context, b *work.Batch) (work.Tx, error) {
	if err := f.takeTurn(ctx); err != nil {
		return nil, err
	}
	t := &tx{File: f, out: f.stream, held: f.leftHeld}
	err := t.open(ctx)
	if err == nil {
		err = t.findEnvelope()
	}
	if err == nil {
		err = t.wrapped.Survey(b, f, f.name)
	}
	if err != nil {
		return nil, t.Abort(ctx, err)
	}
	if len(b.Progress) > 0 {
		t.pipe = t.findPipe()
	}
	return t, nil
}

// tx is one commit's writing to a File.
type tx struct {
	*File
	out     io.Writer
	file    *safefile.File // nil for a stream
	wrapped *wrap.File
	buffer  []byte
	held    format.Tally
	end     int64 // as leftEnd
	// pipe is set if the input may be used up only when a pipe's reader has taken the records. The last of them then stays in the buffer, from last on.
	pipe *safefile.Pipe
	last int
}

func (t *tx) open(ctx context.Context) (err error) {
	switch {
	case t.stream != nil:
		return nil
	case isPipe(t.name):
		t.file, err = t.openPipe(ctx)
	case t.leftEnd > 0, t.left != nil && t.left.HasTrailer(): // a trailer that was nil so far may yet give a line
		err = t.reopenEnded()
	case t.options.Append || t.left != nil:
		t.file, err = safefile.Append(t.name)
	default:
		if t.options.CheckReplace != nil {
			if err := t.options.CheckReplace(); err != nil {
				return err
			}
		}
		t.file, err = safefile.Replace(t.name)
	}
	t.out = t.file
	return t.failure(err)
}

// reopenEnded begins a copy of the file without its end. Cutting that off in place could leave readers a file that has none.
func (t *tx) reopenEnded() error {
	old, err := os.Open(t.name)
	if err != nil {
		return err
	}
	defer old.Close()
	if info, err := old.Stat(); err != nil || info.Size() != t.leftSize {
		return cmp.Or(err, errors.New("someone else has changed it during the run"))
	}
	t.file, err = safefile.Replace(t.name)
	if err == nil {
		_, err = io.CopyN(t.file, old, t.leftSize-t.leftEnd)
	}
	return err
}

// piped reports whether a reader takes the bytes as they come, and may keep the writer waiting.
func (t *tx) piped() bool { return t.file == nil || !t.file.Regular() }

func (t *tx) findEnvelope() (err error) {
	switch {
	case t.left != nil && (t.piped() || t.leftEnd > 0 || t.file.Size() == t.leftSize && t.leftSize > 0):
		t.wrapped = t.left.Clone()
	case t.piped():
		t.wrapped = t.options.Envelopes.New()
	default:
		t.wrapped, err = t.options.Envelopes.Continue(t.name, t.file.Size(), nil)
	}
	return err
}

func (t *tx) Replaces() bool { return t.file != nil && t.file.Hidden() }

func (t *tx) Stage() work.Stage {
	if t.Replaces() {
		return work.Hidden
	}
	return work.Visible
}

func (t *tx) Write(ctx context.Context, r *work.Record) (err error) {
	if len(r.Data) > 0 {
		t.last = len(t.buffer)
	}
	t.buffer, err = t.wrapped.Append(t.buffer, r.Data)
	if err != nil {
		return err
	}
	t.held = t.wrapped.Count(t.held, r.Data)
	if len(t.buffer) < bufferSize {
		return nil
	}
	if t.pipe != nil {
		return t.flushAllButLast(ctx)
	}
	return t.flush(ctx)
}

func (t *tx) flush(ctx context.Context) error {
	data := t.buffer
	// Even a gzip file that holds nothing needs a member.
	if len(data) == 0 && (!t.gzip || t.piped() || t.file.Size() > 0) {
		return nil
	}
	t.buffer = data[:0]
	if t.gzip {
		data = gz.Append(nil, data)
	}
	write := func() error {
		_, err := t.out.Write(data)
		return err
	}
	if t.piped() {
		return t.failure(t.await(ctx, write))
	}
	return t.failure(write())
}

func (t *tx) Prepare(ctx context.Context) error {
	if t.pipe != nil {
		return t.deliver(ctx)
	}
	if err := t.flush(ctx); err != nil || t.file == nil {
		return err
	}
	if t.Replaces() {
		if err := t.writeEnd(ctx); err != nil {
			return err
		}
	}
	return t.failure(t.file.Sync())
}

func (t *tx) writeEnd(ctx context.Context) (err error) {
	t.buffer, err = t.wrapped.End(t.held)
	if err != nil {
		return fmt.Errorf("%s: %w", t.name, err)
	}
	before := t.file.Size()
	err = t.flush(ctx)
	t.end = t.file.Size() - before
	return err
}

func (t *tx) Publish(context.Context) error {
	if t.file != nil {
		if err := t.file.Publish(); err != nil {
			return t.failure(err)
		}
	}
	if !t.piped() {
		t.leftSize = t.file.Size()
	}
	if !t.options.Afresh {
		t.left, t.leftHeld, t.leftEnd = t.wrapped, t.held, t.end
	}
	if warning := t.wrapped.Mending(t.name); warning != "" {
		t.options.Warn(warning)
	}
	<-t.turn
	return nil
}

func (t *tx) Abort(_ context.Context, cause error) error {
	switch {
	case t.file == nil:
	case t.piped():
		_ = t.file.Handle().Close() // this ends a write that is still waiting
	default:
		t.file.Abort()
	}
	<-t.turn
	return cause
}

func (*tx) Settle(_ bool, outcome error) error { return outcome }

func (f *File) failure(err error) error { return safefile.Failure(f.name, err) }

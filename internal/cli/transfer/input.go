package transfer

import (
	"context"
	"io"
	"io/fs"
	"os"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/fault"
)

// input is an open file or standard input, whose reads end with the context.
type input struct {
	ctx      context.Context
	source   io.Reader
	close    func()
	size     int64 // of a regular file, or console.UnknownTotal
	progress *console.Progress
}

func openInput(ctx context.Context, path string, stdin io.Reader) (*input, error) {
	in := &input{ctx: ctx, source: stdin, close: func() {}, size: console.UnknownTotal}
	if !isStandard(path) {
		handle, err := os.Open(path)
		if err != nil {
			return nil, fault.New(fault.SourceDown, "cannot read the input: %w", err)
		}
		in.source, in.close = handle, func() { handle.Close() }
	}
	handle, ok := in.source.(*os.File)
	if !ok {
		return in, nil
	}
	switch info, err := handle.Stat(); {
	case err != nil:
	case info.IsDir():
		in.close()
		return nil, fault.New(fault.SourceDown, "cannot read the input: %s is a folder", handle.Name())
	case info.Mode().IsRegular():
		in.size = info.Size()
	case info.Mode().Type() == fs.ModeNamedPipe:
		enlargePipe(handle)
	}
	return in, nil
}

// reader returns in, with a regular file's Stat and Seek, by which a
// header.Reader refuses an oversized one without reading it.
func (in *input) reader() io.Reader {
	if handle, ok := in.source.(*os.File); ok && in.size != console.UnknownTotal {
		return sizedInput{in, handle}
	}
	return in
}

type sizedInput struct {
	io.Reader
	sizer
}

type sizer interface {
	io.Seeker
	Stat() (fs.FileInfo, error)
}

func (in *input) Read(buf []byte) (n int, err error) {
	switch {
	case in.ctx.Err() != nil:
		return 0, in.ctx.Err()
	case in.size == console.UnknownTotal:
		n, err = in.readOrGiveUp(buf)
	default:
		n, err = in.source.Read(buf)
	}
	in.progress.Add(n)
	return n, err
}

// readOrGiveUp reads a pipe or a terminal, where a read cannot be called off.
// One that is given up on ends with the process; its buffer is not used again,
// since a header.Reader stops at the first error.
func (in *input) readOrGiveUp(buf []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = in.source.Read(buf)
		done <- err
	}()
	select {
	case err := <-done:
		// Ctrl-C also kills the writer, and the end that this causes is not a real one.
		if err != nil && in.ctx.Err() != nil {
			err = in.ctx.Err()
		}
		return n, err
	case <-in.ctx.Done():
		return 0, in.ctx.Err()
	}
}

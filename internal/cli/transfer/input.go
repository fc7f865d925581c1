package transfer

import (
	"context"
	"io"
	"io/fs"
	"os"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/window"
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
		n, err = window.Pipe{ReadCloser: io.NopCloser(in.source), Context: in.ctx}.Read(buf)
	default:
		n, err = in.source.Read(buf)
	}
	in.progress.Add(n)
	return n, err
}

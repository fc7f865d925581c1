package transfer

import (
	"io"
	"io/fs"
	"os"
)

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

package transfer

import (
	"kafka-adapter/header"
	"kafka-adapter/internal/cli/console"
)

// sink writes messages to an output, in a form that suits it.
type sink struct {
	*header.Writer
	out      output
	progress *console.Progress
	// keepAtSync is set when a failure should leave only the committed
	// messages in a file, since the others will be delivered again.
	keepAtSync bool
}

func newSink(out output, o header.Options, progress *console.Progress) *sink {
	s := &sink{out: out, progress: progress}
	s.Writer = header.NewWriter(writerFunc(s.writeBytes), o)
	return s
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func (s *sink) writeBytes(data []byte) (int, error) {
	n, err := s.out.Write(data)
	s.progress.Add(n)
	return n, err
}

// Flush ends on a whole message, which the Writer's own writes need not.
func (s *sink) Flush() error {
	err := s.Writer.Flush()
	if err == nil && !s.keepAtSync {
		s.out.keep()
	}
	return err
}

func (s *sink) sync() error {
	err := s.out.sync()
	if err == nil {
		s.out.keep()
	}
	return err
}

package transfer

import (
	"bytes"

	"kafka-adapter/header"
	"kafka-adapter/internal/console"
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

// screen shows messages on a terminal: each on its own line, and with nothing
// in it that the terminal would obey.
type screen struct {
	con  *console.Console
	json *header.Writer // nil when only payloads are shown
	line bytes.Buffer
}

func newScreen(con *console.Console, o header.Options) *screen {
	s := &screen{con: con}
	if o.Format == header.JSON || o.Format != header.Lines && isFramed(o.Layout) {
		s.json = header.NewWriter(&s.line, header.Options{Format: header.JSON})
	}
	return s
}

func isFramed(layout header.Layout) bool { return layout.Version > 0 || layout.Logical }

func (s *screen) Write(m *header.Message) error {
	text := m.Value
	if s.json != nil {
		s.line.Reset()
		if err := s.json.Write(m); err != nil {
			return err
		}
		_ = s.json.Flush() // a buffer takes every write
		text = s.line.Bytes()
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return s.con.Printf("%s\n", console.PrintableLines(string(bytes.TrimSuffix(text, []byte("\n")))))
}

func (s *screen) Flush() error { return nil }

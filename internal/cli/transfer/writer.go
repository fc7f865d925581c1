package transfer

import (
	"kafka-adapter/header"
	"kafka-adapter/internal/cli/console"
)

// messageWriter writes messages to an output, in a form that suits it.
type messageWriter struct {
	*header.Writer
	out      output
	progress *console.Progress
	// keepAtSync is set when a failure should leave only the committed
	// messages in a file, since the others will be delivered again.
	keepAtSync bool
}

func newMessageWriter(out output, o header.Options, progress *console.Progress) *messageWriter {
	w := &messageWriter{out: out, progress: progress}
	w.Writer = header.NewWriter(writerFunc(w.writeBytes), o)
	return w
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func (w *messageWriter) writeBytes(data []byte) (int, error) {
	n, err := w.out.Write(data)
	w.progress.Add(n)
	return n, err
}

// Flush ends on a whole message, which the Writer'w own writes need not.
func (w *messageWriter) Flush() error {
	err := w.Writer.Flush()
	if err == nil && !w.keepAtSync {
		w.out.keep()
	}
	return err
}

func (w *messageWriter) sync() error {
	err := w.out.sync()
	if err == nil {
		w.out.keep()
	}
	return err
}

package file

import (
	"context"
	"os"

	"kafka-adapter/internal/safefile"
)

// findPipe returns nil unless the commit writes to a pipe.
func (t *tx) findPipe() *safefile.Pipe {
	switch {
	case t.file == nil:
		return safefile.PipeOf(t.stream)
	case t.piped():
		return safefile.PipeOf(t.file.Handle())
	}
	return nil
}

func (t *tx) flushAllButLast(ctx context.Context) error {
	last := t.buffer[t.last:]
	t.buffer = t.buffer[:t.last]
	if err := t.flush(ctx); err != nil {
		return err
	}
	t.buffer, t.last = append(t.buffer, last...), 0
	return nil
}

// deliver returns when the pipe's reader has come back for the last record, as safefile.Pipe explains.
func (t *tx) deliver(ctx context.Context) error {
	// One record may hold a whole run's messages. But watches share their stream through a wrapper, and there a record must stay whole.
	if _, alone := t.stream.(*os.File); alone || t.file != nil {
		t.last += safefile.LastPiece(t.buffer[t.last:])
	}
	if err := t.flushAllButLast(ctx); err != nil {
		return err
	}
	if err := t.pipe.Drain(ctx); err != nil {
		return t.failure(err)
	}
	if err := t.flush(ctx); err != nil {
		return err
	}
	return t.failure(t.pipe.Drain(ctx))
}

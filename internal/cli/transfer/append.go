package transfer

import (
	"context"
	"errors"
	"io"
	"os"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/text"
	"kafka-adapter/internal/work"
)

// openAppended checks how a regular file ends. It returns the output that keeps
// each message in it once, or nil if the folder has no room for its note.
func openAppended(ctx context.Context, con *console.Console, path string, size int64, shape header.Options, commits bool) (*ledger.Writer, error) {
	noted := ledger.New(path, ledger.Options{Warn: warnOn(con)})
	if err := noted.Usable(); err != nil {
		if commits {
			con.Warn(ledger.NoNote(path))
		}
		return nil, checkEnd(ctx, path, size, shape)
	}
	return noted, noted.Inspect(ctx, func(size int64) error { return checkEnd(ctx, path, size, shape) })
}

// messageQueue writes messages to a unit, for an appended file that has a note.
type messageQueue struct {
	*header.Writer
	unit   work.Unit
	origin work.Partition // of what Writer has in its buffer
}

func newMessageQueue(out *output, shape header.Options) *messageQueue {
	q := &messageQueue{}
	q.Writer = header.NewWriter(writerFunc(func(data []byte) (int, error) {
		out.progress.Add(len(data))
		return len(data), q.unit.WritePart(out.noted, q.origin, data)
	}), shape)
	return q
}

func (q *messageQueue) Write(m *header.Message) error {
	if origin := (work.Partition{Topic: m.Topic, Index: m.Partition}); origin != q.origin {
		if err := q.Flush(); err != nil {
			return err
		}
		q.origin = origin
	}
	return q.Writer.Write(m)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// checkEnd refuses a file that does not end on a whole message, as after a
// kill that left no note. The broken one would swallow those added to it, though they are committed.
func checkEnd(ctx context.Context, path string, size int64, shape header.Options) error {
	if size == 0 || !isText(shape) && !isFramed(shape) {
		return nil // bare payloads have no ends to look for
	}
	handle, err := os.Open(path)
	if err != nil {
		return unreadableEnd(err)
	}
	defer handle.Close()
	if isText(shape) {
		return checkLastLine(handle, size)
	}
	return checkFrames(ctx, handle, shape.Layout)
}

func checkLastLine(handle *os.File, size int64) error {
	missing, err := text.Writer{}.MissingLineEnd(io.NewSectionReader(handle, 0, size))
	if missing == nil {
		return unreadableEnd(err)
	}
	return fault.Hint(fault.New(fault.Usage, "cannot append to %s: it ends in the middle of a line", handle.Name()),
		"remove that line if a get was killed while writing it, or else end it with a line feed")
}

// checkFrames reads them all, since a frame can only be found from the one before it.
func checkFrames(ctx context.Context, handle *os.File, layout header.Layout) error {
	frames := header.NewReader(handle, header.Options{Layout: layout})
	var m header.Message
	for ctx.Err() == nil {
		switch err := frames.Read(&m); {
		case err == nil:
		case errors.Is(err, io.EOF):
			return nil
		case fault.KindOf(err) == fault.BadInput:
			return fault.Hint(fault.New(fault.Usage, "cannot append to %s: %w", handle.Name(), err),
				"cut the file off at the byte where that message starts if a get was killed while writing it, or else use the -HDR or -LMM that wrote it")
		default:
			return unreadableEnd(err)
		}
	}
	return ctx.Err()
}

func unreadableEnd(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.TargetDown, "--append cannot check how the file ends: %w", err)
}

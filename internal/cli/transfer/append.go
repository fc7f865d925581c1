package transfer

import (
	"context"
	"errors"
	"io"
	"os"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

// checkEnd refuses a file that does not end on a whole message, as after a
// kill. The broken one would swallow those added to it, though they are committed.
func checkEnd(ctx context.Context, path string, size int64, shape header.Options) error {
	if !isText(shape) && !isFramed(shape) {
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
	var last [1]byte
	if _, err := handle.ReadAt(last[:], size-1); err != nil || last[0] == '\n' {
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

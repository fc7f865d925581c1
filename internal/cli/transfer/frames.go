package transfer

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/fault"
)

// DecodeFrames prints the frames in a file, or on standard input, as JSON
// Lines. With no version in the layout, the first frame's is taken.
func DecodeFrames(ctx context.Context, con *console.Console, path string, layout header.Layout) error {
	in, err := openInput(ctx, path, con.Stdin)
	if err != nil {
		return err
	}
	defer in.close()
	frames := bufio.NewReader(in)
	if layout.Version == 0 {
		layout.Version = firstVersion(frames)
	}
	return convert(con, frames, header.Options{Layout: layout}, header.Options{Format: header.JSON})
}

// firstVersion guesses 1 for what is no frame, and leaves the reader to say why not.
func firstVersion(frames *bufio.Reader) int {
	start, err := frames.Peek(8)
	if err != nil {
		return 1
	}
	for _, order := range []binary.ByteOrder{binary.BigEndian, binary.LittleEndian} {
		if version := order.Uint32(start[4:]); version >= 1 && version <= 3 {
			return int(version)
		}
	}
	return 1
}

// EncodeFrames writes the JSON Lines in a file, or on standard input, as frames.
func EncodeFrames(ctx context.Context, con *console.Console, path string, layout header.Layout) error {
	if layout.FormulaTotal && layout.Version != 3 {
		return fault.Hint(fault.New(fault.Usage, "--formula has no effect on version %d", layout.Version), "leave it out, or give --version 3")
	}
	if console.IsTerminal(con.Stdout) {
		return fault.Hint(fault.New(fault.Usage, "frames are binary, and would garble the terminal"),
			"send them to a file or a pipe")
	}
	in, err := openInput(ctx, path, con.Stdin)
	if err != nil {
		return err
	}
	defer in.close()
	return convert(con, in, header.Options{Format: header.JSON}, header.Options{Layout: layout})
}

func convert(con *console.Console, in io.Reader, from, to header.Options) error {
	to.Warn = warnOn(con)
	out := header.NewWriter(newOutput(con.Stdout, nil, false), to)
	// Flushing before each read keeps up with a slow pipe, at no cost to a fast one.
	messages := header.NewReader(readerFunc(func(buf []byte) (int, error) {
		if err := out.Flush(); err != nil {
			return 0, err
		}
		return in.Read(buf)
	}), from)
	var m header.Message
	for {
		err := messages.Read(&m)
		if errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err == nil {
			err = out.Write(&m)
		}
		if err != nil {
			return cmp.Or(out.Flush(), err)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buf []byte) (int, error) { return f(buf) }

package safefile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"kafka-adapter/internal/wait"
)

// Pipe is the writing end of a pipe, whose bytes are lost if its reader exits without them.
//
// An empty pipe does not prove delivery: a reader such as head takes a whole buffer, uses a part and exits. But one that
// comes back for more has dealt with what it took. So before a commit, a writer calls Drain, writes its last message,
// and calls Drain again.
type Pipe struct{ conn syscall.RawConn }

// PipeOf returns the pipe that w writes to, looking through any Unwrap method. It returns nil if there is none.
func PipeOf(w io.Writer) *Pipe {
	switch w := w.(type) {
	case interface{ Unwrap() io.Writer }:
		return PipeOf(w.Unwrap())
	case *os.File:
		info, err := w.Stat()
		if err != nil || info.Mode().Type() != fs.ModeNamedPipe {
			return nil
		}
		conn, _ := w.SyscallConn() // only a nil file fails, as Stat would have
		return &Pipe{conn}
	}
	return nil
}

// LastPiece returns where the piece begins that stands for data's last message. It is the last line, so that other
// writers cannot get into the middle of that, or else the last byte.
func LastPiece(data []byte) int {
	if lines, ok := bytes.CutSuffix(data, []byte("\n")); ok {
		return bytes.LastIndexByte(lines, '\n') + 1
	}
	return max(len(data)-1, 0)
}

// The pause between two looks at a pipe doubles from the first to the last, since nothing signals that it is empty.
const firstPipePause, lastPipePause = 50 * time.Microsecond, 20 * time.Millisecond

// Drain waits until the reader has taken all bytes, and fails if it has gone without them. Only Linux can tell.
func (p *Pipe) Drain(ctx context.Context) error {
	for pause := firstPipePause; ; pause = min(2*pause, lastPipePause) {
		var unread int
		var gone bool
		if err := p.conn.Control(func(fd uintptr) { unread, gone = pipeState(int(fd)) }); err != nil || unread == 0 {
			return err
		}
		if gone {
			return fmt.Errorf("its reader left %d bytes unread: %w", unread, syscall.EPIPE)
		}
		if !wait.Sleep(ctx, pause) {
			return fmt.Errorf("nobody reads it: %w", ctx.Err())
		}
	}
}

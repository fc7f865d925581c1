package mapping

import (
	"context"
	"io"
	"time"
)

// pipePatience is how long a read may take before the pipe counts as idle.
const pipePatience = 5 * time.Millisecond

// pipe reads from something that may block for ever, such as standard input,
// and gives up when its context ends. The read that it abandons then lasts
// until data comes or the process exits.
type pipe struct {
	io.ReadCloser
	ctx    context.Context
	idle   func() error
	buffer []byte
	err    error
}

type readResult struct {
	n   int
	err error
}

func newPipe(ctx context.Context, r io.ReadCloser, idle func() error) *pipe {
	return &pipe{ReadCloser: r, ctx: ctx, idle: idle, buffer: make([]byte, 64<<10)}
}

func (p *pipe) Read(data []byte) (int, error) {
	if p.err != nil {
		return 0, p.err
	}
	// The goroutine has a buffer of its own, as it may outlive this call.
	buffer, done := p.buffer[:min(len(data), len(p.buffer))], make(chan readResult, 1)
	go func() {
		n, err := p.ReadCloser.Read(buffer)
		done <- readResult{n, err}
	}()
	patience := time.NewTimer(pipePatience)
	defer patience.Stop()
	for p.err == nil {
		select {
		case result := <-done:
			return copy(data, buffer[:result.n]), result.err
		case <-p.ctx.Done():
			p.err = p.ctx.Err()
		case <-patience.C:
			if p.idle != nil {
				p.err = p.idle()
			}
		}
	}
	return 0, p.err
}

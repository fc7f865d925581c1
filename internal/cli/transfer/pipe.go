package transfer

import (
	"context"
	"io"

	"kafka-adapter/internal/safefile"
)

// committedPipe is a pipe whose messages will be committed. It holds back the end of what was written, as safefile.Pipe asks.
type committedPipe struct {
	to   io.Writer
	pipe *safefile.Pipe
	held []byte
}

func (p *committedPipe) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	if err := p.release(); err != nil {
		return 0, err
	}
	cut := safefile.LastPiece(data)
	if n, err := p.to.Write(data[:cut]); err != nil {
		return n, err
	}
	p.held = append(p.held, data[cut:]...)
	return len(data), nil
}

func (p *committedPipe) release() error {
	if len(p.held) == 0 {
		return nil
	}
	_, err := p.to.Write(p.held)
	p.held = p.held[:0]
	return err
}

// deliver returns when the reader has taken everything. Like a write to a full pipe, it outlasts the first Ctrl-C.
func (p *committedPipe) deliver() error {
	if len(p.held) == 0 {
		return nil
	}
	if err := p.pipe.Drain(context.Background()); err != nil {
		return err
	}
	if err := p.release(); err != nil {
		return err
	}
	return p.pipe.Drain(context.Background())
}

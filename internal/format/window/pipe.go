package window

import (
	"cmp"
	"context"
	"io"
	"time"
)

// pipePatience is how long a read may take before the pipe counts as idle.
const pipePatience = 5 * time.Millisecond

// Pipe reads from something that may block for ever, such as standard input, and
// gives up when Context ends. The read that it abandons lasts until data comes or the
// process exits, so its buffer must not be used again. A Window stops at the first error.
type Pipe struct {
	io.ReadCloser
	Context context.Context
	// Idle, if set, is called before a read waits. Its error gives up too.
	Idle func() error
}

func (p Pipe) Read(data []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = p.ReadCloser.Read(data)
		done <- err
	}()
	var idle <-chan time.Time
	if p.Idle != nil {
		idle = time.After(pipePatience)
	}
	for {
		select {
		case err := <-done:
			if err != nil {
				// Ctrl-C also kills the writer, and the end that this causes is not a real one.
				err = cmp.Or(p.Context.Err(), err)
			}
			return n, err
		case <-p.Context.Done():
			return 0, p.Context.Err()
		case <-idle:
			if err := p.Idle(); err != nil {
				return 0, err
			}
		}
	}
}

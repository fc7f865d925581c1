package card

import (
	"context"
	"sync"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
)

// Outages lets the Read loop of a work.Source wait them out, and gives the source its Outage. The zero value is ready.
type Outages struct {
	mu      sync.Mutex
	current error
	inARow  int // only Endure uses it
}

// Endure takes the outcome of one step of reading, and pauses after an outage.
// It returns an error that waiting cannot help, unless ctx has ended.
func (o *Outages) Endure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	if err != nil && fault.Classify(err) != fault.Wait {
		return err
	}
	o.mu.Lock()
	o.current = err
	o.mu.Unlock()
	if err == nil {
		o.inARow = 0
		return nil
	}
	o.inARow++
	wait.Sleep(ctx, wait.AfterOutage(o.inARow))
	return nil
}

// Outage returns why the latest step failed, or nil.
func (o *Outages) Outage() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.current
}

package console

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"kafka-adapter/internal/fault"
)

const (
	// stopPatience is how long a stop may take before we say how to force it.
	stopPatience = time.Second
	// echoWindow is how soon a second signal counts as a copy of the first:
	// timeout(1) signals its child and then the whole process group.
	echoWindow = 100 * time.Millisecond
)

// HandleSignals returns a context that ends at the first Ctrl-C or SIGTERM.
// A second one ends the process at once. Only main calls it.
func (c *Console) HandleSignals() context.Context {
	// Catching SIGPIPE makes a broken pipe an ordinary write error, after which
	// we can still leave the group. Ignoring it would do that too, but the
	// programs that maps run would inherit the setting.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		first := time.Now()
		cancel()
		time.AfterFunc(stopPatience, func() { c.Note("finishing; press Ctrl-C again to stop at once") })
		for range signals {
			if time.Since(first) > echoWindow {
				// Nothing is printed, since a blocked stream may be why we are still here.
				os.Exit(int(fault.Interrupted))
			}
		}
	}()
	return ctx
}

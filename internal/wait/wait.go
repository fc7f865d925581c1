// Package wait has the ways to wait that end with a context.
package wait

import (
	"context"
	"time"
)

// Sleep pauses, and reports false if ctx ended first.
func Sleep(ctx context.Context, pause time.Duration) bool { return Signal(nil).Wait(ctx, pause) }

// Signal wakes one waiter. Signals that nobody has taken yet count as one.
type Signal chan struct{}

// NewSignal returns a Signal that has not been raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns when the signal is raised or limit passes, and reports false if ctx ended.
func (s Signal) Wait(ctx context.Context, limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-s:
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// WithGrace returns a context that ends grace after ctx does.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return extended, func() {
		stop()
		cancel()
	}
}

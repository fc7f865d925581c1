package message

import (
	"context"
	"time"
)

const (
	paceInterval = 200 * time.Millisecond
	// catchUp is how many times its usual share a writer that is behind may send at once.
	catchUp = 20
)

// Pace spreads messages evenly over a run, so that every fault meets some.
type Pace struct {
	Start     time.Time
	PerSecond float64
}

// Next waits a moment, and returns how many messages a writer should send that
// has stored so many. It returns 0 only when ctx has ended.
func (p Pace) Next(ctx context.Context, stored int64) int64 {
	select {
	case <-ctx.Done():
		return 0
	case <-time.After(paceInterval):
	}
	due := time.Since(p.Start).Seconds()*p.PerSecond - float64(stored)
	return max(1, int64(min(due, catchUp*paceInterval.Seconds()*p.PerSecond)))
}

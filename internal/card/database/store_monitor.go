package database

import (
	"context"
	"sync"
	"time"
)

const (
	// probeInterval is the least time between two questions to an idle database.
	probeInterval = 2 * time.Second
	probeTimeout  = 10 * time.Second
)

// monitor knows whether a database answered when it was last asked.
type monitor struct {
	probe func(context.Context) error

	mu      sync.Mutex
	cancel  context.CancelFunc // of the probe that is running
	probing sync.WaitGroup
	probed  time.Time
	failure error
	stopped bool
}

// outage returns the latest result, and asks again in the background if that is old.
func (m *monitor) outage() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cancel == nil && !m.stopped && time.Since(m.probed) >= probeInterval {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		m.cancel = cancel
		m.probing.Go(func() { m.finish(m.probe(ctx)) })
	}
	return m.failure
}

func (m *monitor) finish(result error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cancel()
	m.cancel, m.probed, m.failure = nil, time.Now(), result
}

// answered notes a commit, which makes a probe needless.
func (m *monitor) answered() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.probed, m.failure = time.Now(), nil
}

func (m *monitor) stop() {
	m.mu.Lock()
	m.stopped = true
	if m.cancel != nil {
		m.cancel()
	}
	m.mu.Unlock()
	m.probing.Wait()
}

package file

import (
	"sync"
	"time"
)

// lookInterval is the least time between two looks at an output's folder.
const lookInterval = 500 * time.Millisecond

// folderMonitor knows whether a file's folder was there at the last look.
type folderMonitor struct {
	mu      sync.Mutex
	looking bool
	looked  time.Time
	failure error
}

// Outage implements card.Monitor. A rolled output makes its folder again, so it has no such outage.
func (w *writer) Outage() error {
	if w.path == "" || w.rolls {
		return nil
	}
	return w.folder.outage(w.path)
}

// outage looks again in the background, since a network share that has gone can block the caller.
func (m *folderMonitor) outage(path string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.looking && time.Since(m.looked) >= lookInterval {
		m.looking = true
		go m.look(path)
	}
	return m.failure
}

func (m *folderMonitor) look(path string) {
	err := checkWritable(path)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.looking, m.looked, m.failure = false, time.Now(), err
}

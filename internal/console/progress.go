package console

import (
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

const (
	// progressDelay keeps quick work from flashing a bar.
	progressDelay   = time.Second
	progressRefresh = 200 * time.Millisecond
)

// UnknownTotal is the total of work whose size is not known in advance.
const UnknownTotal = -1

// Progress shows how many bytes long work has moved. A nil Progress shows nothing.
type Progress struct {
	console *Console
	bytes   atomic.Int64
	bar     *progressbar.ProgressBar // nil until first drawn; guarded by console.mu
	stop    chan struct{}
	stopped chan struct{}
}

// Progress starts a display on Stderr, or returns nil if that is not a terminal.
func (c *Console) Progress(label string, totalBytes int64) *Progress {
	if !IsTerminal(c.Stderr) {
		return nil
	}
	p := &Progress{console: c, stop: make(chan struct{}), stopped: make(chan struct{})}
	go p.run(label, totalBytes)
	return p
}

// Add counts n more bytes.
func (p *Progress) Add(n int) {
	if p != nil {
		p.bytes.Add(int64(n))
	}
}

// Stop removes the display. Call it once.
func (p *Progress) Stop() {
	if p != nil {
		close(p.stop)
		<-p.stopped
	}
}

func (p *Progress) run(label string, total int64) {
	defer close(p.stopped)
	for pause := progressDelay; ; pause = progressRefresh {
		select {
		case <-time.After(pause):
			p.draw(label, total)
		case <-p.stop:
			p.console.mu.Lock()
			defer p.console.mu.Unlock()
			p.clear()
			p.console.progress = nil
			return
		}
	}
}

func (p *Progress) draw(label string, total int64) {
	done := p.bytes.Load()
	if done == 0 {
		return
	}
	p.console.mu.Lock()
	defer p.console.mu.Unlock()
	if p.bar == nil {
		p.console.progress = p
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.console.Stderr),
			progressbar.OptionSetDescription(label),
			progressbar.OptionSetWidth(20),
			progressbar.OptionShowBytes(true),
			progressbar.OptionShowCount(),
			progressbar.OptionShowTotalBytes(total != UnknownTotal),
			progressbar.OptionSetSpinnerChangeInterval(0), // or it would draw from a goroutine of its own
			progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(done) // it fails only for a file that grew, or a terminal that has gone
}

func (p *Progress) clear() {
	if p != nil && p.bar != nil {
		_ = p.bar.Clear()
	}
}

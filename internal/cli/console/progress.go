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
	bar     *progressbar.ProgressBar // guarded by console.mu
	stop    chan struct{}
	stopped chan struct{}
}

// Progress starts a display on Stderr, or returns nil if that is not a terminal.
func (c *Console) Progress(label string, totalBytes int64) *Progress {
	if !IsTerminal(c.Stderr) {
		return nil
	}
	p := newProgress(c, label, totalBytes)
	go p.run()
	return p
}

func newProgress(c *Console, label string, total int64) *Progress {
	bar := progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(c.Stderr),
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionShowTotalBytes(total != UnknownTotal),
		progressbar.OptionSetSpinnerChangeInterval(0), // or it would draw from a goroutine of its own
		progressbar.OptionClearOnFinish())
	bar.StartWithoutRender() // rates count from now, not from the first draw
	return &Progress{console: c, bar: bar, stop: make(chan struct{}), stopped: make(chan struct{})}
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

func (p *Progress) run() {
	defer close(p.stopped)
	for pause := progressDelay; ; pause = progressRefresh {
		select {
		case <-time.After(pause):
			p.draw()
		case <-p.stop:
			p.console.mu.Lock()
			defer p.console.mu.Unlock()
			p.console.progress.clear()
			p.console.progress = nil
			return
		}
	}
}

func (p *Progress) draw() {
	if done := p.bytes.Load(); done > 0 {
		p.console.mu.Lock()
		defer p.console.mu.Unlock()
		p.console.progress = p
		_ = p.bar.Set64(done) // it fails only for a file that grew, or a terminal that has gone
	}
}

func (p *Progress) clear() {
	if p != nil {
		_ = p.bar.Clear()
	}
}

package control

import (
	"context"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/controlapi"
	"kafka-adapter/launcher"
)

const (
	sampleInterval = 2 * time.Second
	// restingInterval takes its place while nothing is mapped and nobody looks. A sample of many partitions is much of an idle launcher's work.
	restingInterval = 9 * time.Second
	keptTime        = 15 * time.Minute
)

// sample is one point of a watch's charts.
type sample struct {
	Time int64 `json:"time"` // in milliseconds
	// Rate is in events a second, since the sample before.
	Rate float64         `json:"rate"`
	Lag  *controlapi.Lag `json:"lag"`
}

// history keeps each watch's recent samples, so that a fresh page has charts.
type history struct {
	mu      sync.Mutex
	last    time.Time
	wanted  bool // since the last sample, somebody has asked for them, or that one showed work
	watches map[string]series
}

type series struct {
	events  uint64
	samples []sample
}

func (h *history) follow(ctx context.Context, l Launcher) {
	ticker := time.NewTicker(sampleInterval)
	defer ticker.Stop()
	h.begin(l.Status(), time.Now())
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			if h.due(now) {
				h.add(l.Status(), time.Now())
			}
		}
	}
}

func (h *history) due(now time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.wanted || now.Sub(h.last) >= restingInterval
}

// begin notes the counters, since the launcher may have run for long before its server.
func (h *history) begin(status launcher.Status, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.last, h.wanted, h.watches = now, true, map[string]series{}
	for _, w := range status.Watches {
		h.watches[w.Name] = series{events: w.Counters.Events}
	}
}

func (h *history) add(status launcher.Status, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	elapsed := now.Sub(h.last)
	if elapsed < sampleInterval/2 {
		return // a late tick has the next on its heels, which would draw a spike
	}
	watches := make(map[string]series, len(status.Watches))
	h.wanted = false
	for _, w := range status.Watches {
		old, events := h.watches[w.Name], w.Counters.Events
		// A watch that was removed and added again counts from 0.
		point := sample{Time: now.UnixMilli(), Rate: float64(events-min(old.events, events)) / elapsed.Seconds(), Lag: controlapi.LagOf(&w)}
		for len(old.samples) > 0 && old.samples[0].Time <= now.Add(-keptTime).UnixMilli() {
			old.samples = old.samples[1:]
		}
		watches[w.Name] = series{events: events, samples: append(old.samples, point)}
		h.wanted = h.wanted || point.Rate > 0
	}
	h.last, h.watches = now, watches
}

// since returns each watch's samples that are later than a time in milliseconds.
func (h *history) since(after int64) map[string][]sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.wanted = true
	recent := make(map[string][]sample, len(h.watches))
	for name, s := range h.watches {
		if first := slices.IndexFunc(s.samples, func(point sample) bool { return point.Time > after }); first >= 0 {
			recent[name] = slices.Clone(s.samples[first:])
		}
	}
	return recent
}

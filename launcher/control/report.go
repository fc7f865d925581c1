package control

import (
	"time"

	"kafka-adapter/launcher"
)

const reportVersion = 1

// Report is the answer to /status, /pause and /resume.
type Report struct {
	// Version is 1. Fields may be added without a change to it.
	Version int `json:"version"`
	// Host is the name of the launcher's machine, and Time its clock.
	Host string    `json:"host"`
	Time time.Time `json:"time"`
	launcher.Status
}

// Lag is how far a watch is behind, over all its partitions.
type Lag struct {
	Messages int64 `json:"messages"`
	// Seconds is the age of the oldest message that is not processed.
	Seconds float64 `json:"seconds"`
}

// LagOf returns nil for a watch that is cut off from its partitions, whose lag is unknown rather than 0.
func LagOf(w *launcher.WatchStatus) *Lag {
	if !w.Ready && len(w.Partitions) == 0 {
		return nil
	}
	var total Lag
	for _, p := range w.Partitions {
		total.Messages += p.Lag
		total.Seconds = max(total.Seconds, p.LagSeconds)
	}
	return &total
}

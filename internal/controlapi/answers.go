// Package controlapi holds what a launcher's HTTP server and its callers must
// agree on: addresses, tokens, and how to read an answer.
package controlapi

import (
	"encoding/json"

	"kafka-adapter/launcher"
)

// Version is that of a control.Report.
const Version = 1

// Refusal is the answer to a request that was not carried out.
type Refusal struct {
	Error string `json:"error"`
	Hint  string `json:"hint,omitempty"`
}

// Outcome is the answer to a request about a blocked message or the error topic, or to a reload.
type Outcome struct {
	Result   string              `json:"result"`
	Message  json.RawMessage     `json:"message,omitempty"` // as get --format json writes it
	Messages []launcher.SetAside `json:"messages,omitzero"`
	// Next leads to the next page of Messages, and Topic counts those of all pages.
	Next  string                    `json:"next,omitempty"`
	Topic *launcher.SetAsideSummary `json:"topic,omitempty"`
	Sent  *int                      `json:"sent,omitempty"` // by the replay of a group
}

// The results.
const (
	Blocked   = "blocked"
	Retrying  = "retrying"
	Skipped   = "skipped"
	Processed = "processed" // it was to be skipped, and its last try succeeded
	SetAside  = "set-aside"
	Replayed  = "replayed"
	Reloaded  = "reloaded"
)

// Lag is how far a watch is behind, over all its partitions.
type Lag struct {
	Messages int64 `json:"messages"`
	// Seconds is the age of the oldest message that is not processed.
	Seconds float64 `json:"seconds"`
}

// LagOf returns nil for a watch that is cut off from its partitions, whose lag is unknown rather than 0.
// A folder's lag is the files that wait.
func LagOf(w *launcher.WatchStatus) *Lag {
	if f := w.Folder; f != nil && (w.Ready || f.Waiting > 0) {
		return &Lag{Messages: int64(f.Waiting), Seconds: f.WaitingSeconds}
	}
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

// Package audit is the record that a map writes to its audit topic. It is a stored format: later
// versions may add fields, and change Version if they change what one means.
package audit

import "encoding/json"

// Version is that of the records which are written.
const Version = 1

// MaxID is the longest id, in bytes. A longer one might make the broker refuse the record, and with it the message.
const MaxID = 1000

// Outcome is what became of a message, a record or a file.
type Outcome string

// The outcomes.
const (
	Mapped         Outcome = "mapped"
	NothingWritten Outcome = "nothing written"
	Duplicate      Outcome = "duplicate"
	SetAside       Outcome = "set aside"
	Skipped        Outcome = "skipped"
	Empty          Outcome = "empty"
	Acknowledged   Outcome = "acknowledged"
)

// Record tells what became of one input. It has no time of its own, so that a burst which runs
// again makes the same bytes. Nor has it the reason for a failure, which may quote the message.
type Record struct {
	Version int    `json:"version"`
	ID      string `json:"id,omitempty"`
	From    string `json:"from"`
	// FirstFrom is where a replayed message stood before any replay.
	FirstFrom string  `json:"first_from,omitempty"`
	Outcome   Outcome `json:"outcome"`
	// Code is the exit code that the failure would give a single run.
	Code int `json:"code,omitempty"`
	// Together counts the inputs that the outputs were made from, if those are several.
	Together int           `json:"together,omitempty"`
	Outputs  []Destination `json:"outputs"`
	// Map is the name of the watch, or else of the map's file.
	Map    string `json:"map"`
	Digest string `json:"digest"`
}

// Destination is one place that was written to.
type Destination struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Records int    `json:"records"`
}

// Encode returns the key and the value of the record's message.
func (r Record) Encode() (key, value []byte, err error) {
	r.Version = Version
	if r.Outputs == nil {
		r.Outputs = []Destination{}
	}
	key = []byte(r.ID)
	if r.ID == "" {
		key = []byte(r.From)
	}
	value, err = json.Marshal(r)
	return key, value, err
}

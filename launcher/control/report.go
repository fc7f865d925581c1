package control

import (
	"time"

	"kafka-adapter/launcher"
)

// Report is the answer to /status, /pause and /resume.
type Report struct {
	// Version is 1. Fields may be added without a change to it.
	Version int `json:"version"`
	// Host is the name of the launcher's machine, and Time its clock.
	Host string    `json:"host"`
	Time time.Time `json:"time"`
	launcher.Status
}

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
	// Started is when the server began to listen. It changes with a restart.
	Started time.Time `json:"started"`
	// RefusedReload is nil unless the latest reload was refused.
	RefusedReload *RefusedReload `json:"refused_reload,omitempty"`
	// Limited is true if the caller lacks the token, so that reasons and the names of files are hidden.
	Limited bool `json:"limited,omitempty"`
	launcher.Status
}

// RefusedReload says that the watches do not run as their files now stand, and why.
type RefusedReload struct {
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
}

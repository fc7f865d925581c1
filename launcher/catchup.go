package launcher

import "time"

// CatchUp says when a watch with -CU switches its producers to a drained topic.
type CatchUp struct {
	// Lag is how old the active topic's oldest unprocessed message must be. The default is 5 min.
	Lag time.Duration
	// Checks is how many times in a row the backlog must have shrunk. The default is 3.
	Checks int
	// Interval is the time between two checks. The default is 10 s.
	Interval time.Duration
}

// CatchUpStatus is the progress of a watch with -CU, in this launcher's partitions.
type CatchUpStatus struct {
	Set    string `json:"set"`
	Active string `json:"active"`
	// Switches counts all that the set has ever had, and Since is the time of the last.
	Switches int       `json:"switches"`
	Since    time.Time `json:"since,omitzero"`
	// FreshLagSeconds is the lag of the active topic.
	FreshLagSeconds float64 `json:"fresh_lag_seconds"`
	// Backlog counts the messages that wait in the other topics, and BacklogPeak the most since the switch.
	Backlog     int64 `json:"backlog"`
	BacklogPeak int64 `json:"backlog_peak"`
	// GainingChecks counts towards NeededChecks. Only the group's leader checks.
	GainingChecks int `json:"gaining_checks"`
	NeededChecks  int `json:"needed_checks"`
}

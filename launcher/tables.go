package launcher

import (
	"fmt"
	"time"

	"kafka-adapter/internal/engine"
)

// TableStatus is the condition of a look-up table with refresh or follow.
type TableStatus struct {
	// Name is that of its card.
	Name string `json:"name"`
	// AgeSeconds is the time since it was last known to be current.
	AgeSeconds float64 `json:"age_seconds"`
	// Stale is true after a refresh has failed, and while a followed table cannot keep up.
	Stale bool `json:"stale"`
	// BadRecords counts those that could not be read and have not been replaced.
	BadRecords int `json:"bad_records"`
	// Reason says why it is stale, or else what is wrong with a bad record.
	Reason string `json:"reason,omitempty"`
}

// tableStatuses describes the watch's look-up tables. The caller must hold r.mu.
func (r *runner) tableStatuses() (statuses []TableStatus) {
	if r.bursts == nil {
		return nil
	}
	for _, t := range r.bursts.Tables.Statuses() {
		status := TableStatus{Name: t.Name, AgeSeconds: time.Since(t.AsOf).Seconds(), Stale: t.Stale, BadRecords: t.BadRecords}
		if t.Trouble != nil {
			status.Reason = engine.Reason(t.Trouble)
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// tableTrouble describes a table that is stale or has a bad record, if there is one. It needs r.mu.
func (r *runner) tableTrouble() (trouble string) {
	for _, t := range r.tableStatuses() {
		if t.Stale {
			return fmt.Sprintf("look-up table %s is stale: %s", t.Name, t.Reason)
		} else if t.BadRecords > 0 {
			trouble = fmt.Sprintf("look-up table %s has a bad record: %s", t.Name, t.Reason)
		}
	}
	return trouble
}

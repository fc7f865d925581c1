package remote

import (
	"time"

	"kafka-adapter/launcher"
)

// RunNow is the change that runs a watch with a schedule out of turn.
const RunNow Change = "run-now"

func scheduleNote(s *launcher.ScheduleStatus) string {
	note := "schedule " + s.Expression
	if !s.Last.IsZero() {
		note += ", last " + s.Last.Format(time.RFC3339)
	}
	if !s.Due.IsZero() {
		note += ", at work on " + s.Due.Format(time.RFC3339)
	}
	return note + ", next " + s.Next.Format(time.RFC3339)
}

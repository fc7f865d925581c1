package launcher

import (
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
)

// Missed says what becomes of a schedule's times that passed while the watch could not run.
type Missed string

// The choices.
const (
	// MissedLast runs once, for the latest of them. It is the default.
	MissedLast Missed = "last"
	// MissedAll runs for each, in order.
	MissedAll Missed = "all"
	// MissedSkip waits for the next time. One that is up to a minute late still runs.
	MissedSkip Missed = "skip"
)

// ScheduleStatus is where a watch is in its schedule.
type ScheduleStatus struct {
	Expression string `json:"expression"`
	Zone       string `json:"zone"`
	// Last is the latest time whose outputs committed, and Due one that is running or blocked.
	// Each is zero if there is none, and in a launcher that stands by.
	Last time.Time `json:"last,omitzero"`
	Due  time.Time `json:"due,omitzero"`
	Next time.Time `json:"next"`
}

// trigger returns what the watch waits on, or nil if there is nothing.
func (w Watch) trigger() card.Trigger {
	if w.Schedule == "" || w.Map == nil || w.Map.loaded == nil {
		return w.Map.trigger()
	}
	return kinds.Schedule(w.Schedule, w.Zone, string(w.Missed))
}

// loaded returns the map as the watch runs it.
func (w Watch) loaded() *mapping.Map {
	if w.Schedule == "" {
		return w.Map.loaded
	}
	return w.Map.loaded.OnSchedule()
}

func (w Watch) checkSchedule() error {
	if w.Schedule == "" && (w.Zone != "" || w.Missed != "") {
		return fault.Refuse("zone and missed belong to a schedule", "add one, or leave them out")
	}
	if w.Schedule == "" && w.Map.loaded.Timed {
		return fault.Refuse("the map's rules use trigger, which only a schedule gives", "add schedule to the watch, or use now()")
	}
	if w.Schedule == "" {
		return nil
	}
	return w.loaded().CheckWatch()
}

// RunNow has a watch with a schedule run its map for this moment, as if that were one of its times. It does not
// wait for the run. It fails while another run has not ended, and in a launcher that stands by.
func (l *Launcher) RunNow(watch string) error {
	r, err := l.runnerOf(watch)
	if err != nil {
		return err
	}
	feed, ok := r.feed.(interface{ RunNow() error })
	if !ok {
		return fault.Refuse("the watch "+watch+" has no schedule", "it runs as its input comes")
	}
	return feed.RunNow()
}

// adoptSchedule also has the lag of a schedule count the time that is due, and not its milliseconds.
func (s *WatchStatus) adoptSchedule(shown *card.ScheduleStatus) {
	if shown == nil {
		return
	}
	s.Schedule = (*ScheduleStatus)(shown)
	for i := range s.Partitions {
		s.Partitions[i].Lag = min(s.Partitions[i].Lag, 1)
	}
}

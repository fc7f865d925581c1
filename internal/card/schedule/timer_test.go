package schedule

import (
	"testing"

	"kafka-adapter/internal/work"
)

func TestATimeCountsAsRunThoughTheUnitBeforeItSettlesLate(t *testing.T) {
	s := &source{times: parse(t, "* * * * *", "", "all"), place: place{Due: 60_000}}
	var earlier, later work.Unit
	s.Built(&earlier)
	s.place = place{Done: 60_000, Ran: 60_000, Due: 120_000}
	s.Built(&later)
	earlier.Rollback()
	if ran := s.Done(s.after(120_000)).(*move).to.Ran; ran != 120_000 {
		t.Errorf("the last run is that of %d", ran)
	}
	later.Rollback()
	if ran := s.Done(s.after(120_000)).(*move).to.Ran; ran != 60_000 {
		t.Errorf("with its outputs dropped, the last run is that of %d", ran)
	}
}

func TestATimeCountsAsRunThoughAnEarlierTryOfItSettlesLate(t *testing.T) {
	s := &source{times: parse(t, "* * * * *", "", "all"), place: place{Due: 60_000}}
	var dropped, kept work.Unit
	s.Built(&dropped)
	s.Built(&kept)
	dropped.Rollback()
	if ran := s.Done(s.after(60_000)).(*move).to.Ran; ran != 60_000 {
		t.Errorf("the last run is that of %d", ran)
	}
}

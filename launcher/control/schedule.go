package control

import (
	"errors"
	"net/http"
	"time"

	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
)

// scheduler is a Launcher that can run a watch out of turn.
type scheduler interface {
	RunNow(watch string) error
}

// serveRunNow answers with the status, without waiting for the run.
func (s *Server) serveRunNow(w http.ResponseWriter, r *http.Request) {
	watch, err := namedWatch(r)
	if err != nil || watch == "" {
		refuse(w, http.StatusBadRequest, "send no body, and ask for /run-now?watch=NAME")
		return
	}
	l, ok := s.launcher.(scheduler)
	if !ok {
		refuse(w, http.StatusNotImplemented, "this launcher has no schedules")
		return
	}
	switch err := l.RunNow(watch); {
	case errors.Is(err, launcher.ErrUnknownWatch):
		answer(w, http.StatusNotFound, controlapi.Refusal{Error: err.Error(), Hint: fault.HintOf(err)})
	case err != nil:
		answer(w, http.StatusConflict, controlapi.Refusal{Error: err.Error(), Hint: fault.HintOf(err)})
	default:
		s.log.Info("asked to run now", "watch", watch, "from", r.RemoteAddr)
		s.serveStatus(w, r)
	}
}

func (m watchMetrics) schedule() {
	s := m.watch.Schedule
	if s == nil {
		return
	}
	seconds := func(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
	m.gauge(m.describe("schedule_next_timestamp_seconds", "The schedule's next time."), seconds(s.Next))
	if !s.Last.IsZero() {
		m.gauge(m.describe("schedule_last_timestamp_seconds", "The schedule's last time whose outputs committed."), seconds(s.Last))
	}
}

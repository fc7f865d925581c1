package control

import (
	"errors"
	"net/http"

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
		answer(w, http.StatusNotFound, refusalOf(err))
	case err != nil:
		answer(w, http.StatusConflict, refusalOf(err))
	default:
		s.log.Info("asked to run now", "watch", watch, "from", r.RemoteAddr)
		s.serveStatus(w, r)
	}
}

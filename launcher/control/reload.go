package control

import (
	"errors"
	"net/http"
	"time"

	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/engine"
)

// SetReload gives Reload and POST /reload their work. The function's error is the answer.
func (s *Server) SetReload(reload func() error) { s.reload.Store(&reload) }

// Reload calls the function of SetReload, one call at a time. If that fails,
// the status has its reason until a later call succeeds.
func (s *Server) Reload() error {
	reload := s.reload.Load()
	if reload == nil {
		return errors.New("this launcher has no file to read again")
	}
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if err := (*reload)(); err != nil {
		s.refusedReload.Store(&RefusedReload{Time: time.Now(), Reason: engine.Reason(err)})
		return err
	}
	s.refusedReload.Store(nil)
	return nil
}

func (s *Server) reloadWatches(r *http.Request) (controlapi.Outcome, error) {
	s.log.Info("asked to reload", "from", r.RemoteAddr)
	return controlapi.Outcome{Result: controlapi.Reloaded}, s.Reload()
}

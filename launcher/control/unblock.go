package control

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
)

// skipPatience is how long a skip waits for its commit. It is less than a caller waits for the answer.
const skipPatience = 8 * time.Second

// unblocker is a Launcher that can act on a blocked message, as a *launcher.Launcher does.
type unblocker interface {
	Blocked(watch, place string) (*launcher.BlockedMessage, error)
}

// action serves a route that shows a message's content or changes what is done with one.
func (s *Server) action(act func(*http.Request) (controlapi.Outcome, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		outcome, err := act(r)
		status := http.StatusConflict
		switch {
		case err == nil:
			answer(w, http.StatusOK, outcome)
			return
		case errors.Is(err, launcher.ErrUnknownWatch):
			status = http.StatusNotFound
		case fault.KindOf(err) == fault.Usage:
			status = http.StatusBadRequest
		}
		answer(w, status, refusalOf(err))
	})
}

func (s *Server) blockage(r *http.Request) (*launcher.BlockedMessage, error) {
	l, ok := s.launcher.(unblocker)
	if !ok {
		return nil, errors.New("this launcher cannot act on messages")
	}
	return l.Blocked(r.URL.Query().Get("watch"), r.URL.Query().Get("message"))
}

func (s *Server) show(r *http.Request) (controlapi.Outcome, error) {
	b, err := s.blockage(r)
	if err != nil {
		return controlapi.Outcome{}, err
	}
	return withMessage(controlapi.Blocked, &b.Message)
}

func withMessage(result string, m *header.Message) (controlapi.Outcome, error) {
	var line bytes.Buffer
	writer := header.NewWriter(&line, header.Options{Format: header.JSON})
	err := errors.Join(writer.Write(m), writer.Flush())
	return controlapi.Outcome{Result: result, Message: line.Bytes()}, err
}

func (s *Server) retry(r *http.Request) (controlapi.Outcome, error) {
	b, err := s.blockage(r)
	if err == nil {
		s.log.Info("asked to retry", "request", r.URL.RawQuery, "from", r.RemoteAddr)
		err = b.Retry()
	}
	return controlapi.Outcome{Result: controlapi.Retrying}, err
}

func (s *Server) skip(r *http.Request) (outcome controlapi.Outcome, _ error) {
	to, discard := r.URL.Query().Get("to"), r.URL.Query().Get("discard") == "true"
	if discard == (to != "") {
		return outcome, fault.Refuse("a skip must say what becomes of the message", "give to=TOPIC or discard=true")
	}
	b, err := s.blockage(r)
	if err != nil {
		return outcome, err
	}
	s.log.Info("asked to skip", "request", r.URL.RawQuery, "from", r.RemoteAddr)
	ctx, cancel := context.WithTimeout(r.Context(), skipPatience)
	defer cancel()
	var skipped bool
	if discard {
		skipped, err = b.Discard(ctx)
	} else {
		skipped, err = b.SkipTo(ctx, to)
	}
	outcome.Result = controlapi.Processed
	if skipped {
		outcome.Result = controlapi.Skipped
	}
	return outcome, err
}

package control

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
)

func (s *Server) routes() http.Handler {
	metrics := metricsHandler(s.launcher)
	limited := http.NewServeMux()
	limited.Handle("GET /metrics", metrics)
	limited.HandleFunc("GET /status", s.serveLimitedStatus)
	limited.HandleFunc("GET /history", s.serveHistory)
	limited.HandleFunc("/", askForToken)

	private := http.NewServeMux()
	private.Handle("GET /metrics", metrics)
	private.HandleFunc("GET /status", s.serveStatus)
	private.HandleFunc("GET /history", s.serveHistory)
	private.Handle("POST /pause", s.change("asked to pause", s.launcher.Pause))
	private.Handle("POST /resume", s.change("asked to resume", s.launcher.Resume))
	private.HandleFunc("POST /run-now", s.serveRunNow)
	private.Handle("GET /message", s.action(s.show))
	private.Handle("POST /retry", s.action(s.retry))
	private.Handle("POST /skip", s.action(s.skip))
	private.Handle("GET /errors", s.errorTopicAction(listSetAside))
	private.Handle("GET /errors/message", s.errorTopicAction(showSetAside))
	private.Handle("POST /replay", s.errorTopicAction(s.replay))
	private.Handle("POST /reload", s.action(s.reloadWatches))

	page := newPage()
	all := http.NewServeMux()
	all.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { probe(w, true) })
	all.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { probe(w, s.launcher.Status().Ready) })
	// The page holds no data, so it serves as the refusal too, and asks for the token.
	all.Handle("GET /{$}", s.guard.protect(page.withStatus(http.StatusOK), page.withStatus(http.StatusOK), page.withStatus(http.StatusUnauthorized)))
	all.Handle("/", s.guard.protect(private, limited, http.HandlerFunc(askForToken)))
	return withSafeHeaders(all)
}

// probe gives no reason, since anyone may ask.
func probe(w http.ResponseWriter, ok bool) {
	if !ok {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

func (s *Server) report() *Report {
	host, _ := os.Hostname() // it is only a label
	status := s.launcher.Status()
	return &Report{
		Version: controlapi.Version, Host: host, Time: time.Now(), Started: s.started, RefusedReload: s.refusedReload.Load(), Status: status,
	}
}

func (s *Server) serveStatus(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusOK, s.report())
}

func (s *Server) serveLimitedStatus(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusOK, s.report().limited())
}

func (s *Server) serveHistory(w http.ResponseWriter, r *http.Request) {
	after, err := strconv.ParseInt(r.FormValue("after"), 10, 64)
	if err != nil && r.Form.Has("after") {
		refuse(w, http.StatusBadRequest, "after must be a time in milliseconds")
		return
	}
	answer(w, http.StatusOK, s.history.since(after))
}

func (s *Server) change(logged string, apply func(watch string) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		watch, err := namedWatch(r)
		if err == nil {
			err = apply(watch)
		}
		switch {
		case errors.Is(err, launcher.ErrUnknownWatch):
			answer(w, http.StatusNotFound, refusalOf(err))
		case err != nil:
			refuse(w, http.StatusBadRequest, err.Error())
		default:
			s.log.Info(logged, "watch", cmp.Or(watch, "*"), "from", r.RemoteAddr)
			s.serveStatus(w, r)
		}
	})
}

// namedWatch is strict, because a slip in naming one watch must not stop them all.
func namedWatch(r *http.Request) (string, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	names := query["watch"]
	one := len(query) == 1 && len(names) == 1 && names[0] != ""
	if err != nil || r.ContentLength != 0 || len(query) > 0 && !one {
		return "", fmt.Errorf("send no body, and ask for %s?watch=NAME, or for %[1]s alone to mean every watch", r.URL.Path)
	}
	return query.Get("watch"), nil
}

func refusalOf(err error) controlapi.Refusal {
	return controlapi.Refusal{Error: err.Error(), Hint: fault.HintOf(err)}
}

func refuse(w http.ResponseWriter, status int, reason string) {
	answer(w, status, controlapi.Refusal{Error: reason})
}

func answer[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only when the caller has gone
}

package control

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
)

// brokerPatience bounds a request that needs a broker. It is less than the server's WriteTimeout.
const brokerPatience = 25 * time.Second

// replayer is a Launcher that can reach its error topics, as a *launcher.Launcher can.
type replayer interface {
	ListSetAside(ctx context.Context, watch string, query launcher.SetAsideQuery) (launcher.SetAsideListing, error)
	ReplayGroup(ctx context.Context, watch, topic, group, newest string) (int, error)
	SetAsideMessage(ctx context.Context, watch, place string) (header.Message, error)
	Replay(ctx context.Context, watch, place string, again bool) error
}

// errorTopicAction serves a route about the error topic. The work goes on if
// its caller leaves, since a replay that is cut off has no known outcome.
func (s *Server) errorTopicAction(act func(context.Context, replayer, *http.Request) (controlapi.Outcome, error)) http.Handler {
	return s.action(func(r *http.Request) (controlapi.Outcome, error) {
		l, ok := s.launcher.(replayer)
		if !ok {
			return controlapi.Outcome{}, errors.New("this launcher cannot reach an error topic")
		}
		ctx, cancel := context.WithTimeout(s.serving, brokerPatience)
		defer cancel()
		outcome, err := act(ctx, l, r)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fault.Hint(fmt.Errorf("no answer within %v: %w", brokerPatience, err), "check the brokers, and list the messages again")
		}
		return outcome, err
	})
}

func listSetAside(ctx context.Context, l replayer, r *http.Request) (controlapi.Outcome, error) {
	query := r.URL.Query()
	chosen := launcher.SetAsideQuery{Topic: query.Get("topic"), Group: query.Get("group"), Before: query.Get("before")}
	listing, err := l.ListSetAside(ctx, query.Get("watch"), chosen)
	return controlapi.Outcome{Result: controlapi.SetAside, Messages: listing.Messages, Next: listing.Next, Topic: &listing.Summary}, err
}

func showSetAside(ctx context.Context, l replayer, r *http.Request) (controlapi.Outcome, error) {
	m, err := l.SetAsideMessage(ctx, r.URL.Query().Get("watch"), r.URL.Query().Get("message"))
	if err != nil {
		return controlapi.Outcome{}, err
	}
	return withMessage(controlapi.SetAside, &m)
}

func (s *Server) replay(ctx context.Context, l replayer, r *http.Request) (controlapi.Outcome, error) {
	s.log.Info("asked to replay", "request", r.URL.RawQuery, "from", r.RemoteAddr)
	query := r.URL.Query()
	if query.Has("group") {
		sent, err := l.ReplayGroup(ctx, query.Get("watch"), query.Get("topic"), query.Get("group"), query.Get("newest"))
		return controlapi.Outcome{Result: controlapi.Replayed, Sent: &sent}, err
	}
	return controlapi.Outcome{Result: controlapi.Replayed}, l.Replay(ctx, query.Get("watch"), query.Get("message"), query.Get("again") == "true")
}

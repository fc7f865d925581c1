// Package control puts a launcher on HTTP: probes, Prometheus metrics, its
// status as JSON and as a page, and pause and resume.
//
// Listen starts a server. The routes are:
//
//	GET  /healthz, /readyz     the probes, which need no token
//	GET  /metrics              for Prometheus
//	GET  /status               a Report
//	GET  /, /history           the page, and the points of its charts
//	POST /pause, /resume       every watch, or one with ?watch=NAME
//	POST /run-now              the watch with a schedule that ?watch=NAME names
//	GET  /message              a blocked message
//	POST /retry, /skip         act on it
//	GET  /errors               what a watch has set aside in a topic
//	GET  /errors/message       one of those
//	POST /replay               send it back
//	POST /reload               see Server.SetReload
package control

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
)

// closeTimeout is how long Close waits for answers that are on their way.
const closeTimeout = time.Second

// Launcher is what a Server needs of a *launcher.Launcher.
type Launcher interface {
	Status() launcher.Status
	Pause(watch string) error
	Resume(watch string) error
}

// Settings say where a Server listens, and for whom.
type Settings struct {
	// Listen is HOST:PORT. A port alone is on 127.0.0.1, :PORT is on every
	// interface, and port 0 is any free one.
	Listen string
	// Token, if set, must come with every request but the probes, as
	// "Authorization: Bearer TOKEN". Off loopback it is required.
	//
	// Without one the server makes its own: see Server.OwnToken. It is kept in a file that
	// only this user can read, where kafka-adapter's verbs find it. A caller without that
	// token gets the page, the metrics and a Report that is Limited, and changes nothing.
	Token string
}

// Server serves one launcher. Its methods are safe for concurrent use.
type Server struct {
	launcher Launcher
	log      *slog.Logger
	listener net.Listener
	http     *http.Server
	guard    guard
	history  history
	started  time.Time

	ownMu sync.Mutex
	own   ownToken

	reload        atomic.Pointer[func() error]
	reloading     sync.Mutex
	refusedReload atomic.Pointer[RefusedReload]

	serving context.Context // ends with Close
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Listen serves l until Close. A nil log means slog.Default().
func Listen(l Launcher, settings Settings, log *slog.Logger) (*Server, error) {
	address, err := controlapi.ListenAddress(settings.Listen, settings.Token)
	if err != nil {
		return nil, err
	}
	listener, err := listen(address, settings.Token)
	if err != nil {
		return nil, err
	}
	s := &Server{launcher: l, log: cmp.Or(log, slog.Default()), listener: listener, started: time.Now()}
	s.http = &http.Server{
		Handler:           s.routes(),
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	s.serving, s.stop = context.WithCancel(context.Background())
	s.useToken(settings.Token)
	s.running.Go(func() { s.history.follow(s.serving, l) })
	s.running.Go(s.serve)
	s.log.With("address", "http://"+s.Addr()).Info("listening", s.tokenAttrs()...)
	return s, nil
}

func listen(address string, token string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fault.Hint(fault.Default(fault.Usage, err), "choose a free port on an address of this machine; each launcher needs its own")
	}
	// The name localhost is only as local as the hosts file makes it.
	if _, err := controlapi.ListenAddress(listener.Addr().String(), token); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

func (s *Server) serve() {
	if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		s.log.Error("no longer listening; the watches run on", "reason", err)
	}
}

// Addr returns the host and port that the server listens on.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Close stops the server and waits for it.
func (s *Server) Close() {
	s.stop()
	s.dropOwnToken() // while the address is still ours, since a successor's file has the same name
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		s.http.Close()
	}
	s.running.Wait()
}

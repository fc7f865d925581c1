// Package adapter is GET and PUT for Go programs, in the same command language
// as the command line.
//
// Start with New. A Session is one unit of work at a time: Get reads, Put
// queues, and nothing is visible until Commit, which stores the outputs and
// then the offsets. With -TID on the PUT, both happen in one Kafka transaction:
// consume, transform and produce, exactly once.
//
// To run a function on each new message, in parallel, see package launcher.
package adapter

import (
	"context"
	"errors"
	"log/slog"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/work"
)

// Session holds connections, and the work that has not been committed yet.
// It serves one goroutine at a time.
//
// Each call may have a command string of its own. The session closes what has
// long been unused, and opens it again if it is needed.
type Session struct {
	log       *slog.Logger
	resources commands.Resources

	pool      *write.Pool
	unit      work.Unit
	draft     schema.Draft
	readers   get.Readers
	consumers map[string]*commands.Consumer // by command string
	producers map[string]*commands.Producer
	latest    output // of the last Put, kept since the next is likely to repeat it
	// unusable is why the work can only be rolled back.
	unusable error
}

// Option changes how a Session works.
type Option func(*Session)

// WithLogger sends warnings to log instead of slog's default logger.
func WithLogger(log *slog.Logger) Option { return func(s *Session) { s.log = log } }

// WithResources defines the %name% resources of the session's command strings.
func WithResources(resources commands.Resources) Option {
	return func(s *Session) { s.resources = resources }
}

// New returns a session. It connects when a call needs that.
func New(options ...Option) *Session {
	s := &Session{log: slog.Default(), consumers: map[string]*commands.Consumer{}, producers: map[string]*commands.Producer{}}
	for _, option := range options {
		option(s)
	}
	s.pool = write.NewPool(s.log)
	return s
}

// Commit stores what Put has queued, and then the offsets of what Get has read.
//
// After a failure, call Commit again, which sends only what was not
// acknowledged, or Rollback. After ErrInDoubt or ErrRebalanced only Rollback
// will do: the next Get then reads on from whatever Kafka has stored.
func (s *Session) Commit(ctx context.Context) error {
	if s.unusable != nil {
		return s.unusable
	}
	err := publicError(s.unit.Commit(ctx))
	if errors.Is(err, ErrInDoubt) {
		s.unusable = err
	}
	return err
}

// Rollback drops what Put has queued, and has Get read the same messages again.
func (s *Session) Rollback() {
	s.unit.Rollback()
	s.unusable = nil
}

// Close rolls back what is not committed, leaves the groups and disconnects.
func (s *Session) Close() error {
	s.Rollback()
	s.latest = output{}
	return errors.Join(s.readers.Close(), s.pool.Close())
}

// remember caches what a command string parsed to. A program may compute a new string for each call.
func remember[T any](cache map[string]T, text string, value T) {
	if len(cache) >= 1024 {
		clear(cache)
	}
	cache[text] = value
}

func (s *Session) warn(warnings []string) {
	for _, warning := range warnings {
		s.log.Warn(warning)
	}
}

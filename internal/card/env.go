package card

import (
	"cmp"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"kafka-adapter/header"
	"kafka-adapter/internal/state"
)

// Purpose is why a map is opened.
type Purpose int

// The purposes. Only the first changes anything.
const (
	// Live does the work.
	Live Purpose = iota
	// DryRun reads as Live does, but joins no group and commits nothing.
	DryRun
	// Trial is a reload's look at a map, beside a watch that is running.
	Trial
	// Validation connects to nothing.
	Validation
	// Test connects to nothing, and takes its data from Env.Fakes.
	Test
)

// Env is the surroundings of one open map. Fill in the fields, call Prepare, and Close it last.
type Env struct {
	// A nil writer or log discards.
	Log            *slog.Logger
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Purpose Purpose
	Clock
	// Name is that of the watch, or else of the map's file.
	Name string
	// Watch says that a launcher feeds the map. Its file outputs then always
	// append, as a restart must not wipe out work whose offsets are committed.
	Watch bool
	// Overwrite lets a map that consumes its input replace files that are not empty.
	Overwrite bool
	// Fakes holds, by topic, the messages that a GET finds in a Test.
	Fakes map[string][]header.Message
	// Answers holds what DBLOOKUP and DBQUERY find in a Test.
	Answers []Answer
	// Responses holds what services answer in a Test.
	Responses []Response
	// Kept outlasts the Env, for a watch that opens its map again.
	Kept *Store
	// Common is shared by all watches of a launcher.
	Common *Store
	Deck   *Deck
	// State is what the map remembers, or nil if it has no state. It is empty until a keeper loads it.
	State *state.Store

	shared   Store
	warned   sync.Map
	occasion atomic.Pointer[Occasion]
}

// Prepare fills in the defaults, for the map that has this deck.
func (e *Env) Prepare(deck *Deck) {
	e.Log = cmp.Or(e.Log, slog.New(slog.DiscardHandler))
	e.Stdout = cmp.Or(e.Stdout, io.Discard)
	e.Stderr = cmp.Or(e.Stderr, io.Discard)
	e.Kept = cmp.Or(e.Kept, new(Store))
	e.Common = cmp.Or(e.Common, new(Store))
	e.Deck = deck
	if deck.State != "" && e.State == nil {
		e.State = state.New(e.Now)
	}
}

// Live reports whether the map's work is to commit.
func (e *Env) Live() bool { return e.Purpose == Live }

// Offline reports whether no server may be reached.
func (e *Env) Offline() bool { return e.Purpose == Validation || e.Purpose == Test }

// Warn logs a warning each time.
func (e *Env) Warn(text string) { e.Log.Warn(text) }

// WarnOnce keeps a warning that each burst would give from flooding the log.
func (e *Env) WarnOnce(text string) {
	if _, given := e.warned.LoadOrStore(text, struct{}{}); !given {
		e.Log.Warn(text)
	}
}

// Noter is something Shared that may have a remark for the status of a running watch.
type Noter interface {
	// Note returns the remark, or "". It must not block.
	Note() string
}

// Note returns the first remark of the things that are Shared.
func (e *Env) Note() string {
	for _, thing := range e.shared.all() {
		if noter, ok := thing.(Noter); ok {
			if note := noter.Note(); note != "" {
				return note
			}
		}
	}
	return ""
}

// Close closes the things that are Shared.
func (e *Env) Close() error { return e.shared.Close() }

// Shared returns the one T that the cards of an open map share, such as their connections.
func Shared[T any](e *Env, create func() *T) *T { return Keep(&e.shared, create) }

package card

import (
	"context"
	"io"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/work"
)

// Burst is one run of a map, as its cards see it. It is reused, so that a burst allocates nothing once its buffers have grown.
type Burst struct {
	Context context.Context
	Unit    *work.Unit
	// Messages are those of input 1, and Origin is the partition that they have in common, if any.
	Messages []header.Message
	Origin   work.Partition
	// Fetched is a time by which input 1 had been read, or zero if none is known yet.
	Fetched time.Time
	State   rules.State
	Subject Subject

	// Replay says that a Replayer holds the records of these messages already.
	Replay bool
	// Consumed says that a GET took messages whose offsets will commit.
	Consumed bool
	// NewFiles counts the PUT calls that each replace a file.
	NewFiles int
	// Spoiled fails the burst even if VALID has caught it.
	Spoiled error
}

// Traffic counts messages or records, and the bytes of their values.
type Traffic struct {
	Messages int64 `json:"messages"`
	Bytes    int64 `json:"bytes"`
}

// Add counts one message.
func (t *Traffic) Add(bytes int) { t.Merge(Traffic{Messages: 1, Bytes: int64(bytes)}) }

// Merge adds another count.
func (t *Traffic) Merge(other Traffic) {
	t.Messages += other.Messages
	t.Bytes += other.Bytes
}

// CompileFunc compiles the rule at a key. It returns nil for a key that is absent, and records mistakes in the map's file.
type CompileFunc func(yamlfile.Value) *rules.Rule

// Compiler is an output that has rules of its own.
type Compiler interface {
	// Compile is called after the card's own rule, whose result those rules see.
	Compile(compile CompileFunc)
}

// Writable is an output card.
type Writable interface {
	// Writer opens it. Unless the Env is live, no commit follows.
	Writer(context.Context, *Env) (Writer, error)
}

// Writer is an open output card, which is safe for concurrent use. It may also be
// a Connecter, a Declarer, a Finisher, a Monitor, a Keeper and an io.Closer.
type Writer interface {
	// Route returns what a unit files the card's records under.
	Route() work.Route
	// For returns what writes for one Burst, each time that it runs, and counts that in tally.
	For(b *Burst, tally *Traffic) Emitter
}

// Emitter queues one card's records in the unit of its Burst. It changes nothing outside that unit.
type Emitter interface {
	// Value takes a rule's result, which may be nil.
	Value(v record.Value) error
	// Stream takes what a program has written.
	Stream(r io.Reader) error
}

// Sender is an Emitter that takes whole messages.
type Sender interface {
	Send(m *header.Message) error
}

// Connecter is a Writer that must reach its server before input 1 is read, each time that a watch begins a Turn.
type Connecter interface {
	Connect(context.Context) error
}

// Declarer is a Writer whose output takes part in every commit, so that it can carry or note the progress.
type Declarer interface {
	Declare(u *work.Unit)
}

// Finisher is a Writer that adds to the last commit of a run.
type Finisher interface {
	Finish(u *work.Unit) error
}

// Monitor is a Writer, a Caller or a Query that can tell that its server is away or hangs, though nothing has failed.
type Monitor interface {
	// Outage returns why, or nil. It must not block.
	Outage() error
}

// Keeper is a Writer or a Caller that may keep a note of input 1's progress.
type Keeper interface {
	// Resumer returns nil if it keeps none.
	Resumer() work.Resumer
}

// Replayer is a Writer whose records may be ahead of input 1's progress. All those of one map give the same answers.
type Replayer interface {
	// Replayed reports whether a commit has dealt with m before. If that one set m aside, it returns why, as bad data.
	Replayed(m *header.Message) (bool, error)
}

// Callable is the Card of a GET or a PUT.
type Callable interface {
	Caller(context.Context, *Env) (Caller, error)
}

// Caller is an open call, which is safe for concurrent use. It may also be a Keeper and an io.Closer.
type Caller interface {
	// For is as in Writer.
	For(b *Burst, tally *Traffic) Invoke
}

// Invoke makes a call, with a computed value for each of its holes. A GET has no data,
// and returns nil if it found nothing. A PUT returns nil, and must not keep data.
type Invoke func(holes []string, data []byte) ([]byte, error)

// Addressee is an output or a PUT whose records a test finds by a name of theirs, such as a topic's or a file's.
type Addressee interface {
	MayWrite(name string) bool
}

// Shown is a work.Route for bytes, as a dry run and a test show it.
type Shown interface {
	Name() string
	Appends() bool
}

// Wrapped is a Shown whose records are bodies, which need their file's envelope.
type Wrapped interface {
	// Found returns the file as the first commit would find it, or nil if it has no envelope.
	Found() *wrap.File
	// Next returns the file that takes a record which does not fit the one before it, or nil if there is none.
	Next() *wrap.File
}

// Guard is an output or a PUT that may refuse to start, lest it destroy an earlier run's work.
type Guard interface {
	// Guard is called before any card is opened.
	Guard(*Env) error
}

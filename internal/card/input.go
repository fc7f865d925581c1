package card

import (
	"context"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/work"
)

// Opener is an input that is one sequence of records, such as a file. It can be input 1 of a run, or a look-up table.
type Opener interface {
	// Open calls idle, unless that is nil, before each read that may block.
	Open(ctx context.Context, env *Env, idle func() error) (*Content, error)
}

// Content is a sequence of records.
type Content struct {
	// Location names it in errors, and Name is the topic that rules see in its records.
	Location, Name string
	// Delivery tells a file from others that had its name. It stays the same for as long as the file does.
	// It is empty for a pipe or a query, where nothing tells a second reading from new data.
	Delivery string
	// Bytes is read in the card's format.
	Bytes io.Reader
	// Rows, unless it is nil, takes the place of Bytes for a map with rules. Its records' lines are the numbers of rows.
	Rows format.Reader
	// Keep, unless it is nil, saves a rejected part of content that will be used up. See Rejecter.
	Keep func(part *format.Verdict) error
	// Close, unless it is nil, ends the reading.
	Close func() error
}

// Readable is input 1 of a run whose progress commits with the map.
type Readable interface {
	// Read is called once the outputs are open.
	Read(ctx context.Context, env *Env, o ReadOptions) (Reader, error)
}

// Locker is a Readable that one process at a time may read.
type Locker interface {
	// Lock is called before the outputs are opened, so that a run which finds a
	// launcher at work leaves that its -TID. The lock ends with the Env.
	Lock(ctx context.Context, env *Env) error
}

// ReadOptions connect a Reader to its run.
type ReadOptions struct {
	Resumers []work.Resumer
	// Integral says that all events become one burst.
	Integral bool
	// Idle is called before Next blocks, and Waiting, if set, once before it waits for new messages.
	Idle    func() error
	Waiting func()
	// Checkpoint, if set, commits what is finished. Next may call it at any time.
	Checkpoint func(context.Context) error
}

// Reader gives a run its events.
type Reader interface {
	// Next returns the messages of the next event, which are valid until the next call, and at the end io.EOF.
	Next(context.Context) ([]header.Message, error)
	// Done returns the input that commits all that Next has returned, but for some
	// messages at the end. Of those only the topic, partition and offset are set.
	Done(unfinished []header.Message) work.Input
	// Place names where a message came from.
	Place(*header.Message) string
	// Errors returns what takes bad events, or nil. Always says that it never declines one.
	Errors() (asider engine.SetAsider, always bool)
	// Conclude returns the run's outcome, given how it ended and how much was set aside.
	Conclude(outcome error, setAside int64) error
	Close() error
}

// Unpacker is a Reader, or a Turn's Source, of a card with the trait Unpacks.
type Unpacker interface {
	// Unpack has build map into u what a message stands for.
	Unpack(u *work.Unit, m *header.Message, build func(*Content) (records int64, err error)) error
}

// Converter is an input whose messages may need a schema to be read.
type Converter interface {
	// Decoder returns nil if they stay bytes.
	Decoder(env *Env) (*schema.Decoder, error)
}

// Table is a look-up table of messages.
type Table interface {
	// Scan visits them all. If converted is set they come as a program gets them, and else as
	// they are stored. It returns nil, unless what was read is to commit with the map.
	Scan(ctx context.Context, env *Env, converted bool, visit func(*header.Message) error) (Consumed, error)
}

// Consumed is reading that has ended, and whose progress is yet to commit.
type Consumed interface {
	work.Input
	Close() error
}

// Follower is a Table that can be kept current.
type Follower interface {
	Follow(ctx context.Context, env *Env) (Tail, error)
}

// ErrOutdated says that what a Tail has visited is no longer a true part of its table.
var ErrOutdated = fault.Sentinel(fault.Wait, "the topic has gained partitions, has lost unread messages or was created again")

// Tail reads a table's messages without end. One goroutine calls CatchUp and then Read. After CatchUp, any may call the others.
type Tail interface {
	// CatchUp visits the messages that are there, from the table's start. That start is the same in every call.
	CatchUp(ctx context.Context, visit func(*header.Message) error) error
	// Read waits for more, and visits them. After an error, CatchUp must come next.
	Read(ctx context.Context, visit func(*header.Message) error) error
	// Ends asks for offsets that lie past every message which has been written by now.
	Ends(ctx context.Context) (work.Offsets, error)
	// Reached reports whether all messages before the ends have been visited.
	Reached(ends work.Offsets) bool
	// Obstacle says what keeps the Tail from the ends, if that is known.
	Obstacle(ends work.Offsets) error
	Close()
}

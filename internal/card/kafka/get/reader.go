package get

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"math"
	"reflect"
	"sync/atomic"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// ReaderOptions are the hooks of a Reader. Next calls them between two
// results, and they may commit or roll back.
type ReaderOptions struct {
	// Checkpoint is for callers that can commit at any time. It is called about
	// once a second while there is progress to commit, and before a rebalance.
	Checkpoint func(context.Context) error
	// Idle is called before Next blocks.
	Idle func() error
	// ListenPerBurst renews -LSN for each Next.
	ListenPerBurst bool
	// Resumers are the outputs that the messages are written to.
	Resumers []work.Resumer
	// Ownership is that of the map which the reader is input 1 of.
	Ownership feed.Ownership

	rebalanceOnly bool   // Checkpoint is not called at intervals
	waiting       func() // called once, before the first wait for new messages
}

// Reader reads by GET's rules. It serves one goroutine at a time.
type Reader struct {
	pool     *write.Pool
	feed     *feed.Feed
	settings *commands.Consumer
	options  ReaderOptions
	decoder  *schema.Decoder // nil for bytes
	arena    record.Arena    // holds decoded
	decoded  schema.Decoded
	ahead    *lookahead   // nil unless each message of Next goes straight to decode, for JSON
	trace    *slog.Logger // nil unless payloads are conn.Traced

	// These fields describe the current GET.
	left      int64         // of -QTY
	allowance time.Duration // of -LSN
	ends      work.Offsets  // under -LSN 0, the ends as they first stood
	unread    map[work.Partition]bool
	latest    int64                   // the last timestamp that -UNTIL lets through
	stopped   map[work.Partition]bool // by -UNTIL

	claim      *feed.Claim
	reading    bool // claim's fetcher is running
	sawRevoked bool // attend has seen that claim is revoked
	chunk      *fetch.Chunk
	end        int64 // the offset at which chunk stops counting
	one        [1]header.Message
	peeked     bool             // one holds a message that has not been delivered
	logical    []header.Message // copies of those in a logical message
	copier     work.Copier
	idled      bool

	reached   work.Offsets // the positions after what was delivered, but for chunk's
	settled   work.Offsets // those that need no commit
	takenBack work.Offsets
	holding   bool // messages have been delivered since the last commit
	// straddled holds the topics that were created again while messages were held.
	straddled map[string]bool

	inside        bool        // a hook is running
	due           atomic.Bool // attend has something to do
	wake          wait.Signal
	tick          *time.Timer
	lastCommit    time.Time
	stopListening []func() bool
	unpark        func()
}

// NewReader returns a reader that connects at its first Next.
func NewReader(p *write.Pool, settings *commands.Consumer, options ReaderOptions) (*Reader, error) {
	if settings.CatchUp != "" {
		p.Log.Warn("only a watch serves the active topic of -CU first; this reads all the set's topics alike")
	}
	decoder, err := p.Decoder(settings)
	if err != nil {
		return nil, err
	}
	source, err := feed.New(p, settings, feed.Options{Ownership: options.Ownership})
	if err != nil {
		return nil, err
	}
	source.SetResumers(options.Resumers)
	s := &Reader{pool: p, feed: source, settings: settings, options: options, decoder: decoder, trace: conn.MessageTrace(source.Cluster().Trace()), wake: wait.NewSignal()}
	s.reached, s.settled, s.takenBack = work.Offsets{}, work.Offsets{}, work.Offsets{}
	s.tick = time.AfterFunc(time.Hour, s.nudge)
	s.Restart()
	return s, nil
}

// Restart begins another GET from the same position.
func (r *Reader) Restart() {
	r.left, r.allowance, r.ends = r.settings.Quantity, r.settings.Listen, nil
	r.restartUntil()
	r.due.Store(true)
}

// Continue is Restart for a GET whose settings may differ in how much it takes
// and how it is laid out. It reports false if they read something else.
// A second reader would be a second member of the group, and wait for this one.
func (r *Reader) Continue(settings *commands.Consumer) bool {
	if !reflect.DeepEqual(whatIsRead(r.settings), whatIsRead(settings)) {
		return false
	}
	if r.reading && r.settings.Listen == 0 && settings.Listen != 0 {
		r.end = math.MaxInt64
		for p := range r.claim.Starts {
			r.claim.Fetcher.Resume(p)
		}
	}
	r.settings = settings
	r.Restart()
	return true
}

func whatIsRead(settings *commands.Consumer) commands.Consumer {
	s := *settings
	s.Quantity, s.Listen, s.Layout, s.LogicalCount, s.LogicalSize, s.Warnings = 0, 0, header.Layout{}, 0, 0, nil
	s.QuantityGiven = false
	if !s.ResetGiven {
		s.Reset = "" // its default follows -LSN
	}
	return s
}

// Next returns the next message, or under -LMM the next logical message, which counts as one towards -QTY. The result
// is valid until the next call. The GET ends with io.EOF.
func (r *Reader) Next(ctx context.Context) ([]header.Message, error) {
	if r.left == 0 {
		return nil, io.EOF
	}
	if r.options.ListenPerBurst {
		r.allowance = r.settings.Listen
	}
	if r.due.Load() || !r.peek() {
		if err := r.await(ctx); err != nil {
			return nil, r.stop(err)
		}
	}
	if r.left > 0 {
		r.left--
	}
	if r.settings.Layout.Logical {
		return r.gather(ctx), nil
	}
	r.deliver()
	return r.one[:], nil
}

// Uncount keeps the latest result from counting towards -QTY.
func (r *Reader) Uncount() {
	if r.left != commands.Unlimited {
		r.left++
	}
}

// Endless reports whether reading with these settings, which may be nil, goes on until it is interrupted.
func Endless(s *commands.Consumer) bool {
	return s != nil && s.Quantity == commands.Unlimited && s.Listen == commands.Forever
}

func (r *Reader) deliver() {
	r.peeked, r.holding = false, true
	if r.trace != nil {
		conn.TraceMessage(r.trace, "got", &r.one[0])
	}
}

// stop ends a call of Next that has no message.
func (r *Reader) stop(err error) error {
	if !r.holding {
		r.park()
	}
	if err == io.EOF || errors.Is(err, context.Canceled) { //nolint:errorlint // a wrapped EOF is a broken connection
		return err
	}
	return fault.Default(fault.SourceDown, err)
}

// Unread takes back a message delivered since the last commit, and all after
// it in its partition. Only its topic, partition and offset are needed.
func (r *Reader) Unread(m *header.Message) {
	p := work.Partition{Topic: m.Topic, Index: m.Partition}
	if r.straddled[m.Topic] {
		// The offset may count in either topic, so all of the new one is read again.
		if _, ok := r.reached[p]; ok {
			r.takenBack[p] = r.settled[p]
		}
		return
	}
	if earlier, ok := r.takenBack[p]; !ok || m.Offset < earlier.Offset {
		r.takenBack[p] = work.Position{Offset: m.Offset, Epoch: logpos.NoEpoch}
	}
}

// Progress implements Input.
func (r *Reader) Progress() (work.Committer, work.Offsets) {
	r.notePosition()
	moved := maps.Clone(r.reached)
	maps.Copy(moved, r.takenBack)
	maps.DeleteFunc(moved, func(p work.Partition, position work.Position) bool { return r.settled[p].Offset == position.Offset })
	if r.claim != nil {
		r.claim.DropOutdated(moved)
	}
	return r.claim.Committer(), moved
}

// Settle implements Input.
func (r *Reader) Settle(committed bool) {
	if !committed && r.settings.Commit == commands.CommitAuto {
		return // what was delivered counts, whatever became of the work
	}
	rewind := !committed || len(r.takenBack) > 0
	r.holding, r.lastCommit, r.straddled = false, time.Now(), nil
	if rewind {
		// The next claim starts from the stored offsets, which is right even after a commit in doubt.
		r.stopReading()
		clear(r.reached)
		clear(r.takenBack)
	} else {
		maps.Copy(r.settled, r.reached)
	}
	if !r.inside {
		r.park()
	}
}

// Close makes the last commit of -OCS auto, and leaves the group.
func (r *Reader) Close() error {
	var err error
	if r.settings.Commit == commands.CommitAuto {
		ctx, cancel := context.WithTimeout(context.Background(), lastCommitTime)
		defer cancel()
		err = r.commitAlone(ctx)
	}
	r.stopReading()
	r.leavePark()
	r.tick.Stop()
	return cmp.Or(err, r.feed.Close())
}

func (r *Reader) commitAlone(ctx context.Context) error {
	var unit work.Unit
	unit.Enlist(r)
	return unit.Commit(ctx)
}

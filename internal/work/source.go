package work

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
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/fault"
)

// SourceOptions are the hooks of a Source. Next calls them between two
// results, and they may commit or roll back.
type SourceOptions struct {
	// Checkpoint is for callers that can commit at any time. It is called about
	// once a second while there is progress to commit, and before a rebalance.
	Checkpoint func(context.Context) error
	// Idle is called before Next blocks.
	Idle func() error
	// ListenPerBurst renews -LSN for each Next.
	ListenPerBurst bool

	rebalanceOnly bool   // Checkpoint is not called at intervals
	waiting       func() // called once, before the first wait for new messages
}

// Source reads by GET's rules. It serves one goroutine at a time.
type Source struct {
	feed     *Feed
	settings *commands.Consumer
	options  SourceOptions
	trace    *slog.Logger // nil unless payloads are traced

	// The current GET:
	left      int64         // of -QTY
	allowance time.Duration // of -LSN
	ends      Offsets       // under -LSN 0, the ends as they first stood
	unread    map[Partition]bool

	claim      *Claim
	reading    bool // claim's fetcher is running
	sawRevoked bool // attend has seen that claim is revoked
	chunk      *fetch.Chunk
	end        int64 // the offset at which chunk stops counting
	one        [1]header.Message
	peeked     bool // one holds a message that has not been delivered
	logical    logical
	idled      bool

	reached   Offsets // the positions after what was delivered, but for chunk's
	settled   Offsets // those that need no commit
	takenBack Offsets
	holding   bool // messages have been delivered since the last commit
	// straddled holds the topics that were created again while messages were held.
	straddled map[string]bool

	inside        bool        // a hook is running
	due           atomic.Bool // attend has something to do
	wake          cluster.Signal
	tick          *time.Timer
	lastCommit    time.Time
	stopListening []func() bool
	unpark        func()
}

// Source returns a reader that connects at its first Next.
func (p *Pool) Source(settings *commands.Consumer, options SourceOptions) (*Source, error) {
	if settings.CatchUp != "" {
		p.log.Warn("only a watch serves the active topic of -CU first; this reads all the set's topics alike")
	}
	feed, err := p.Feed(settings, FeedOptions{})
	if err != nil {
		return nil, err
	}
	s := &Source{feed: feed, settings: settings, options: options, trace: messageTrace(feed.cluster.Trace()), wake: cluster.NewSignal()}
	s.reached, s.settled, s.takenBack = Offsets{}, Offsets{}, Offsets{}
	s.tick = time.AfterFunc(time.Hour, s.nudge)
	s.Restart()
	return s, nil
}

// Restart begins another GET from the same position.
func (s *Source) Restart() {
	s.left, s.allowance, s.ends = s.settings.Quantity, s.settings.Listen, nil
	s.due.Store(true)
}

// Continue is Restart for a GET whose settings may differ in how much it takes
// and how it is laid out. It reports false if they read something else.
// A second source would be a second member of the group, and wait for this one.
func (s *Source) Continue(settings *commands.Consumer) bool {
	if !reflect.DeepEqual(whatIsRead(s.settings), whatIsRead(settings)) {
		return false
	}
	if s.reading && s.settings.Listen == 0 && settings.Listen != 0 {
		s.end = math.MaxInt64
		for p := range s.claim.Starts {
			s.claim.Fetcher.Resume(p)
		}
	}
	s.settings = settings
	s.Restart()
	return true
}

func whatIsRead(settings *commands.Consumer) commands.Consumer {
	s := *settings
	s.Quantity, s.Listen, s.Layout, s.LogicalCount, s.LogicalSize, s.Warnings = 0, 0, header.Layout{}, 0, 0, nil
	if !s.ResetGiven {
		s.Reset = "" // its default follows -LSN
	}
	return s
}

// Next returns one of -QTY: a message, or under -LMM a logical message. It is
// valid until the next call. The GET ends with io.EOF.
func (s *Source) Next(ctx context.Context) ([]header.Message, error) {
	if s.left == 0 {
		return nil, io.EOF
	}
	if s.options.ListenPerBurst {
		s.allowance = s.settings.Listen
	}
	if s.due.Load() || !s.peek() {
		if err := s.await(ctx); err != nil {
			return nil, s.stop(err)
		}
	}
	if s.left > 0 {
		s.left--
	}
	if s.settings.Layout.Logical {
		return s.gather(ctx), nil
	}
	s.deliver()
	return s.one[:], nil
}

func (s *Source) deliver() {
	s.peeked, s.holding = false, true
	if s.trace != nil {
		traceMessage(s.trace, "got", &s.one[0])
	}
}

// stop ends a call of Next that has no message.
func (s *Source) stop(err error) error {
	if !s.holding {
		s.park()
	}
	if err == io.EOF || errors.Is(err, context.Canceled) { //nolint:errorlint // a wrapped EOF is a broken connection
		return err
	}
	return fault.Default(fault.SourceDown, err)
}

// Unread takes back a message delivered since the last commit, and all after
// it in its partition. Only its topic, partition and offset are needed.
func (s *Source) Unread(m *header.Message) {
	p := Partition{Topic: m.Topic, Index: m.Partition}
	if s.straddled[m.Topic] {
		// The offset may count in either topic, so all of the new one is read again.
		if _, ok := s.reached[p]; ok {
			s.takenBack[p] = s.settled[p]
		}
		return
	}
	if earlier, ok := s.takenBack[p]; !ok || m.Offset < earlier.Offset {
		s.takenBack[p] = Position{Offset: m.Offset, Epoch: cluster.NoEpoch}
	}
}

func (s *Source) progress() (*Claim, Offsets) {
	s.notePosition()
	moved := maps.Clone(s.reached)
	maps.Copy(moved, s.takenBack)
	maps.DeleteFunc(moved, func(p Partition, position Position) bool { return s.settled[p].Offset == position.Offset })
	if s.claim != nil {
		s.claim.dropOutdated(moved)
	}
	return s.claim, moved
}

func (s *Source) settle(committed bool) {
	if !committed && s.settings.Commit == commands.CommitAuto {
		return // what was delivered counts, whatever became of the work
	}
	rewind := !committed || len(s.takenBack) > 0
	s.holding, s.lastCommit, s.straddled = false, time.Now(), nil
	if rewind {
		// The next claim starts from the stored offsets, which is right even after a commit in doubt.
		s.stopReading()
		clear(s.reached)
		clear(s.takenBack)
	} else {
		maps.Copy(s.settled, s.reached)
	}
	if !s.inside {
		s.park()
	}
}

// Close makes the last commit of -OCS auto, and leaves the group.
func (s *Source) Close() error {
	var err error
	if s.settings.Commit == commands.CommitAuto {
		ctx, cancel := context.WithTimeout(context.Background(), lastCommitTime)
		defer cancel()
		err = s.commitAlone(ctx)
	}
	s.stopReading()
	s.leavePark()
	s.tick.Stop()
	return cmp.Or(err, s.feed.Close())
}

func (s *Source) commitAlone(ctx context.Context) error {
	var unit Unit
	unit.Enlist(s)
	return unit.Commit(ctx)
}

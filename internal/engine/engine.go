// Package engine runs a map on events, in their order, and commits the results.
// Start with Engine.Run, which serves a watch. Serial serves the run verb.
//
// Three stages share an Engine, under one lock:
//
//   - intake copies messages from the source, onto their partition's list (in
//     offset order) and onto a lane (what must run one after another);
//   - workers take events from lanes, and have the Mapper build each event's outputs
//     into a unit of work of its own, where nothing is visible yet;
//   - the committer sends each partition's unbroken prefix of finished events,
//     with the offsets after them, and only then forgets those events.
//
// Since only the committer has an effect, an engine can end at any moment by
// dropping what it holds: the next one reads on from the stored offsets.
package engine

import (
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// Mapper builds the outputs of one event into a unit. It is called from many goroutines.
type Mapper interface {
	Burst(ctx context.Context, u *work.Unit, messages []header.Message) error
}

// SetAsider takes the messages that are bad data, as an error topic does.
type SetAsider interface {
	// SetAside queues in u whatever saves the messages, in place of their outputs.
	// It declines them, which blocks their partition, with an error that wraps cause.
	SetAside(u *work.Unit, messages []header.Message, cause error, attempts int) error
}

// Order says which events must run one after another.
type Order int

// The orders.
const (
	ByPartition Order = iota
	ByKey
	Unordered
)

// Config is what stays the same from one source to the next.
type Config struct {
	// Batching, unless it is nil, makes logical messages.
	Batching *work.Batching
	// Sync has each event committed before the next one starts.
	Sync bool
	// Dispenses says that Errors takes every message that it is given.
	Dispenses bool
	Map       Mapper
	// Pipeline, if there is one, is the same map for several events at once.
	Pipeline Pipeline
	// Computes says that the map waits for nothing. More runs at once than the cores
	// can serve would then gain no time, and each holds what it has built so far.
	Computes bool
	// Stateful says that the map has state. Its events then run one at a time, whatever Workers and Order say.
	Stateful bool
	// Sweep, unless it is nil, is called about once a second while there is nothing to commit. It may make a commit of its own.
	Sweep func(context.Context) error
	// Declare, unless it is nil, names in a unit the outputs that take part in every commit.
	Declare func(*work.Unit)
	// Errors is nil if bad data blocks its partition.
	Errors SetAsider
	// Audit, unless it is nil, adds to the unit of an event that is set aside, or that an operator has skipped.
	// What the unit has gained since mark is where the event was saved.
	Audit func(u *work.Unit, mark work.Mark, messages []header.Message, cause error, skipped bool) error

	Workers        int // 0 for one per partition
	Order          Order
	Attempts       int
	Backoff        time.Duration
	CommitInterval time.Duration
	Pace           *Pace
	Tally          *Tally
}

// Engine processes the events of one source. It is that source's work.Receiver.
type Engine struct {
	Config
	source  work.Source
	serial  *Serial         // its owner, unless Run drives it
	ctx     context.Context // ends when running events must be dropped
	cancel  context.CancelCauseFunc
	began   time.Time
	keySeed maphash.Seed
	// Only Deliver uses these fields. It is impatient, and does not wait for room, while chunks do not fit.
	scratch   header.Message
	spares    spares
	impatient bool

	due     wait.Signal // there may be something to commit
	hurry   wait.Signal // commit without waiting for the interval
	room    wait.Signal // a commit has freed memory
	workers sync.WaitGroup
	cores   chan struct{} // holds a token for each turn in progress, if the map only computes

	mu             sync.Mutex
	partitions     map[work.Partition]*partition
	sorted         []work.Partition // their names, or nil after a change
	pools          []*workerPool
	preferred      string // the topic that is served first, if any
	inputs         budget // messages read and not committed
	results        budget // outputs built and not committed
	gated          map[*lane]struct{}
	troubles       map[*event]Trouble
	slots          []*slot
	freeSlots      []*slot
	sequence       *sequence     // nil unless the map has state
	dirty          []*partition  // those that may have something to commit
	full           []*partition  // those paused in the source, longest first
	leaving        []*partition  // those being revoked
	unsettled      int           // messages finished and not committed
	finished       int64         // input bytes finished since the last gathering
	active         time.Time     // when something was last read or committed
	unbundledUntil time.Duration // on the clock
	paused         bool
	stopping       bool
	outages        int       // commits that have failed in a row
	commitErr      error     // why commits fail just now
	failingSince   time.Time // since when reading has been seen to fail, or zero
	halted         error     // why a Serial can go no further
}

// New prepares an engine. When ctx ends, running events are cancelled and
// nothing more is committed.
func New(ctx context.Context, config Config, source work.Source) *Engine {
	en := newEngine(ctx, config)
	en.source = source
	en.Assign(source.Starts())
	return en
}

func newEngine(ctx context.Context, config Config) *Engine {
	en := &Engine{
		Config: config,
		began:  time.Now(), active: time.Now(), keySeed: maphash.MakeSeed(),
		due: wait.NewSignal(), hurry: wait.NewSignal(), room: wait.NewSignal(),
		partitions: map[work.Partition]*partition{}, gated: map[*lane]struct{}{}, troubles: map[*event]Trouble{},
		inputs: budget{size: inputBudget}, results: budget{size: resultBudget},
	}
	if config.Stateful {
		en.Workers, en.Order, en.sequence = 1, ByPartition, newSequence(&en.mu)
	}
	if config.Computes {
		en.cores = make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	}
	en.ctx, en.cancel = context.WithCancelCause(ctx)
	return en
}

// Run works until stop is closed or the source ends, then lets running events
// finish, commits them and returns nil. An error means that it ended early.
// Call Close afterwards.
func (en *Engine) Run(stop <-chan struct{}) error {
	var stages sync.WaitGroup
	var readErr error
	read := make(chan struct{})
	stages.Go(func() {
		defer close(read)
		if readErr = en.source.Read(en.ctx, en); fault.Classify(readErr) == fault.InDoubt {
			en.cancel(readErr)
		}
	})
	stages.Go(en.commitUntilCancelled)

	select {
	case <-stop:
	case <-read:
	}
	en.mu.Lock()
	en.stopping = true
	all := slices.Collect(maps.Keys(en.partitions))
	en.mu.Unlock()
	err := cmp.Or(en.Revoke(en.ctx, all), context.Cause(en.ctx))
	en.cancel(nil)
	stages.Wait()
	return cmp.Or(err, readErr)
}

// Close waits for cancelled events to return, and discards what was not committed.
func (en *Engine) Close() {
	en.workers.Wait()
	en.mu.Lock()
	defer en.mu.Unlock()
	for _, p := range en.partitions {
		en.remove(p)
	}
}

// SetPaused stops or resumes the starting of events. Running ones finish and commit.
func (en *Engine) SetPaused(paused bool) {
	en.mu.Lock()
	defer en.mu.Unlock()
	en.paused = paused
	en.openGates()
}

// clock is cheaper than time.Now, which reads the wall clock as well.
func (en *Engine) clock() time.Duration { return time.Since(en.began) }

// after calls act under the lock once the delay has passed, unless p is being revoked by then.
func (en *Engine) after(p *partition, delay time.Duration, act func()) {
	if delay == forever {
		return
	}
	time.AfterFunc(delay, func() {
		en.mu.Lock()
		defer en.mu.Unlock()
		if !p.revoked {
			act()
		}
	})
}

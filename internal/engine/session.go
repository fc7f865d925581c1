// Package engine runs the events of one claim on a set of partitions.
//
// Three stages share a Session, under one lock:
//
//   - intake copies messages out of the fetcher, onto their partition's list
//     (in offset order) and onto a lane (what must run one after another);
//   - workers take runs of events from lanes, and build each event's outputs
//     into a unit of work of its own, where nothing is visible yet;
//   - the committer sends each partition's unbroken run of finished events,
//     with the offsets after them, and only then forgets those events.
//
// Since only the committer has an effect, a session can end at any moment by
// dropping what it holds: the next one reads on from the stored offsets.
package engine

import (
	"context"
	"hash/maphash"
	"runtime"
	"sync"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// Order says which events must run one after another.
type Order int

// The orders.
const (
	ByPartition Order = iota
	ByKey
	Unordered
)

// Config is what stays the same from one claim to the next.
type Config struct {
	Watch string
	Input *commands.Consumer
	// Run builds one event's outputs. It is called from many goroutines.
	Run func(context.Context, *work.Unit, []header.Message) error
	// Targets are the output cards, whose transaction carries the offsets.
	Targets []*work.Target
	// ErrorTarget is -ETP, or nil.
	ErrorTarget *work.Target
	// Ends asks the cluster where partitions end.
	Ends func(context.Context, []work.Partition) (work.Offsets, error)

	Workers int // 0 for one per partition
	// Computes says that Run waits for nothing. More runs at once than the cores
	// can serve would then gain no time, and each holds what it has built so far.
	Computes       bool
	Order          Order
	Attempts       int
	Backoff        time.Duration
	CommitInterval time.Duration
	Pace           *Pace
	Tally          *Tally
}

// ErrOverdue ends a session whose events outlasted the time that a rebalance allows.
var ErrOverdue = fault.Sentinel(fault.InDoubt, "running events did not finish within the rebalance timeout")

// Session processes one claim.
type Session struct {
	Config
	claim   *work.Claim
	ctx     context.Context // ends when running events must be dropped
	cancel  context.CancelCauseFunc
	began   time.Time
	keySeed maphash.Seed
	byName  map[work.Partition]*partition
	sorted  []*partition

	due     cluster.Signal // there may be something to commit
	hurry   cluster.Signal // commit without waiting for the interval
	room    cluster.Signal // a commit has freed memory
	workers sync.WaitGroup
	cores   chan struct{} // holds a token for each run in progress, if the map only computes

	mu        sync.Mutex
	inputs    budget // messages read and not committed
	results   budget // outputs built and not committed
	gated     map[*lane]struct{}
	troubles  map[*event]Trouble
	dirty     []*partition // those that may have something to commit
	full      []*partition // those paused in the fetcher, longest first
	unsettled int          // messages finished and not committed
	finished  int64        // input bytes finished since the last gathering
	busy      int          // worker goroutines
	active    time.Time    // when something was last read or committed
	paused    bool
	stopping  bool
	outages   int       // commits that have failed in a row
	commitErr error     // why commits fail just now
	stumbled  time.Time // since when fetching has been seen to fail, or zero
	endsErr   error     // why the ends of paused partitions are unknown
}

// New prepares a session. When ctx ends, running events are cancelled and
// nothing more is committed.
func New(ctx context.Context, config Config, claim *work.Claim) *Session {
	s := &Session{
		Config: config, claim: claim,
		began: time.Now(), active: time.Now(), keySeed: maphash.MakeSeed(),
		due: cluster.NewSignal(), hurry: cluster.NewSignal(), room: cluster.NewSignal(),
		byName:   make(map[work.Partition]*partition, len(claim.Starts)),
		gated:    map[*lane]struct{}{},
		troubles: map[*event]Trouble{},
		inputs:   newBudget(inputBudget, len(claim.Starts)),
		results:  newBudget(resultBudget, len(claim.Starts)),
	}
	if config.Computes {
		s.cores = make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	names := cluster.Sorted(claim.Starts)
	crews := s.newCrews(len(names))
	for i, name := range names {
		start := claim.Starts[name]
		p := &partition{name: name, read: start, committed: start, crew: crews[i%len(crews)], lanes: map[uint64]*lane{}}
		s.byName[name] = p
		s.sorted = append(s.sorted, p)
	}
	return s
}

// Run works until stop is closed or the claim is revoked, then lets running
// events finish, commits them and returns nil. An error means that it ended
// early. Release the claim afterwards, and call Close.
func (s *Session) Run(stop <-chan struct{}) error {
	var stages sync.WaitGroup
	reading, stopReading := context.WithCancel(s.ctx)
	readErr := make(chan error, 1)
	committed := make(chan struct{})
	stages.Go(func() { readErr <- s.read(reading) })
	stages.Go(func() { s.tendFull(reading) })
	stages.Go(s.enforceRevocation)
	go func() {
		defer close(committed)
		s.commitUntilDrained()
	}()

	var err error
	select {
	case <-stop:
	case <-s.claim.Revoked():
	case <-s.ctx.Done():
	case err = <-readErr:
	}
	stopReading()
	s.stopStarting()
	<-committed
	if s.ctx.Err() != nil {
		err = context.Cause(s.ctx)
	}
	s.cancel(nil)
	stages.Wait()
	return err
}

// Close waits for cancelled events to return, and discards what was not committed.
func (s *Session) Close() {
	s.workers.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.sorted {
		for e := p.head; e != nil; e = e.next {
			e.unit.Rollback()
		}
		// A back-off timer may keep the session alive for a while yet.
		p.head, p.tail, p.lanes, p.ready = nil, nil, nil, nil
	}
}

// SetPaused stops or resumes the starting of events. Running ones finish and commit.
func (s *Session) SetPaused(paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = paused
	s.openGates()
}

func (s *Session) stopStarting() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopping = true
	s.commitNow()
}

// enforceRevocation cancels the session once the partitions may be someone else's.
func (s *Session) enforceRevocation() {
	select {
	case <-s.ctx.Done():
		return
	case <-s.claim.Revoked():
	}
	// The last tenth is left for joining again.
	overdue := time.NewTimer(s.Input.RebalanceTimeout / 10 * 9)
	defer overdue.Stop()
	select {
	case <-s.ctx.Done():
	case <-s.claim.Lost():
		s.cancel(work.ErrRebalanced)
	case <-overdue.C:
		s.cancel(ErrOverdue)
	}
}

// clock is cheaper than time.Now, which reads the wall clock as well.
func (s *Session) clock() time.Duration { return time.Since(s.began) }

// after calls act under the lock once the delay has passed, unless the session is ending.
func (s *Session) after(delay time.Duration, act func()) {
	time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.stopping {
			act()
		}
	})
}

package engine

import (
	"context"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// One commit of a Serial takes many events, up to these bounds.
const (
	serialEvents = 8192
	serialBytes  = 4 << 20
)

// CommitGrace is how long a commit may go on after an interrupt.
const CommitGrace = 10 * time.Second

// Caller is the owner of a Serial, which reads the input itself.
type Caller interface {
	// Commit commits units as work.Commit does. They finish so many of the messages
	// that were added since the last commit. Any others must be read again.
	Commit(ctx context.Context, units []*work.Unit, messages int) error
	// Locate puts the place of the messages before an error.
	Locate(messages []header.Message, err error) error
}

// Serial is the engine for an input that must not be read ahead of the work,
// as that of the run verb: each event runs, and each commit happens, on the
// caller's goroutine. The whole input is one partition. Where a watch would
// wait or block, a Serial halts, and can then only commit what came before.
type Serial struct {
	engine    *Engine
	caller    Caller
	partition *partition
	spares    spares
	turn      turn
	batch     batch

	added   int64 // messages so far, which stand in for offsets
	events  int   // since the last commit
	since   time.Duration
	largest int64 // output of one event so far
}

// NewSerial returns a Serial. Of the config, Map, Errors, CommitInterval, Dispenses and Stateful count.
func NewSerial(config Config, caller Caller) *Serial {
	config.Attempts, config.Pace, config.Tally = 1, new(Pace), new(Tally)
	config.Batching = new(work.Batching) // each Add says how many messages its event has
	s := &Serial{engine: newEngine(context.Background(), config), caller: caller}
	s.engine.serial = s
	s.restart()
	return s
}

// restart drops the events that are not committed.
func (s *Serial) restart() {
	s.engine.Close()
	s.engine.dirty, s.events = nil, 0
	s.engine.Assign(work.Offsets{{}: {Offset: s.added}})
	s.partition = s.engine.partitions[work.Partition{}]
}

// Add runs the map on one event, and commits if it is time.
// An error means that the Serial has halted, or that the commit failed.
func (s *Serial) Add(ctx context.Context, messages []header.Message) error {
	var leader, last *event
	link := &leader
	for i := range messages {
		last = s.spares.newEvent(&messages[i])
		s.added++
		last.end.Offset = s.added
		*link, link = last, &last.next
	}
	leader.span = len(messages)
	en := s.engine
	en.enqueue(s.partition, leader, last, false)
	s.events++
	if s.events == 1 {
		s.since = leader.arrived
	}
	if err := s.work(ctx); err != nil {
		return err
	}
	// An output larger than any before it may be refused, which without an error
	// topic ends the run. Nothing after it must have been sent by then.
	risky := leader.output > s.largest && en.Errors == nil
	s.largest = max(s.largest, leader.output)
	if risky || s.events >= serialEvents || en.results.used >= serialBytes || en.inputs.used >= inputBudget ||
		en.clock()-s.since >= en.CommitInterval {
		return s.Commit(ctx)
	}
	return nil
}

// work runs all events that are ready.
func (s *Serial) work(ctx context.Context) error {
	en := s.engine
	en.mu.Lock()
	defer en.mu.Unlock()
	en.ctx = ctx
	en.serve(s.partition.pool, &s.turn)
	if en.halted == nil && len(s.partition.ready) > 0 {
		en.halted = ctx.Err()
		s.partition.ready, s.partition.pool.waiting = nil, nil // they must not run during the last commit
	}
	return en.halted
}

// Finished reports whether some event awaits its commit.
func (s *Serial) Finished() bool { return s.partition.head != nil && s.partition.head.done }

// Commit commits the finished events, even if there is none, and drops the others.
// It returns why the commit failed, or else why the Serial has halted.
func (s *Serial) Commit(ctx context.Context) error {
	// The commit goes on for a while after an interrupt. Otherwise its outputs could be sent and its offsets not
	// stored.
	ctx, cancel := wait.WithGrace(ctx, CommitGrace)
	defer cancel()
	defer s.restart()
	en, b := s.engine, &s.batch
	for {
		en.gather(b)
		err := s.caller.Commit(ctx, b.units, b.messages())
		if err == nil {
			en.forget(b)
			return en.halted
		}
		en.putBack(b)
		if !en.blameRefused(b, err) {
			return err
		}
		en.Pace.limit = 0 // a part cannot commit without the rest being read again
		_ = s.work(ctx)   // what a refusal has made run again; a halt is returned above
	}
}

// locate puts a refused event's place before err for the run verb. A watch's status shows the place separately.
func (en *Engine) locate(e *event, err error) error {
	if en.serial == nil {
		return err
	}
	return en.serial.caller.Locate(e.messages(), err)
}

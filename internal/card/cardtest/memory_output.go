package cardtest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"kafka-adapter/internal/work"
)

// Step is a call that a commit makes.
type Step string

// The steps of an output, and then those of an input.
const (
	Open    Step = "open"
	Write   Step = "write"
	Prepare Step = "prepare"
	Publish Step = "publish"
	Abort   Step = "abort"
	Settle  Step = "settle"

	Check  Step = "check"
	Begin  Step = "begin"
	Commit Step = "commit"
)

// Hook runs before each step, and its error fails any but Abort and Settle.
// No lock is held, so it may sleep, in virtual time too.
type Hook func(ctx context.Context, step Step) error

func (h Hook) run(ctx context.Context, step Step) error {
	if h == nil {
		return nil
	}
	return h(ctx, step)
}

// FailAt returns a Hook that fails every call of one step.
func FailAt(failing Step, err error) Hook {
	return func(_ context.Context, step Step) error {
		if step == failing {
			return err
		}
		return nil
	}
}

// Record is one write that was published.
type Record struct {
	Origin work.Partition
	Data   string
	// Offsets are those that its commit was about to store, and Stored is whether it did.
	Offsets work.Offsets
	Stored  bool
}

// Memory is a work.Output that keeps what is published. The zero Memory is ready for use.
type Memory struct {
	Label string // its name
	// Late has it prepared after Kafka, like an appended file, and not before.
	Late bool
	Hook Hook

	mu      sync.Mutex
	records []Record
}

// Output implements work.Route.
func (m *Memory) Output() work.Output { return m }

// Key implements work.Output.
func (m *Memory) Key() string { return m.Label }

// Begin implements work.Output.
func (m *Memory) Begin(ctx context.Context, b *work.Batch) (work.Tx, error) {
	if err := m.Hook.run(ctx, Open); err != nil {
		return nil, err
	}
	return &memoryTx{Memory: m, batch: b, ctx: ctx, offsets: work.Offsets{}}, nil
}

// Records returns what has been published, in order.
func (m *Memory) Records() []Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.records)
}

type memoryTx struct {
	*Memory
	batch   *work.Batch
	ctx     context.Context // the commit's
	offsets work.Offsets
	pending []Record
	first   int // where pending lies in records, once it is published
}

func (s *memoryTx) Stage() work.Stage {
	if s.Late {
		return work.Visible
	}
	return work.Hidden
}

func (s *memoryTx) Write(_ context.Context, r *work.Record) error {
	s.pending = append(s.pending, Record{Origin: r.Origin, Data: string(r.Data), Offsets: s.offsets})
	return s.Hook.run(s.ctx, Write)
}

func (s *memoryTx) Prepare(ctx context.Context) error {
	for _, p := range s.batch.Progress {
		maps.Copy(s.offsets, p.Offsets)
	}
	return s.Hook.run(ctx, Prepare)
}

func (s *memoryTx) Publish(ctx context.Context) error {
	if err := s.Hook.run(ctx, Publish); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.first = len(s.records)
	s.records = append(s.records, s.pending...)
	return nil
}

func (s *memoryTx) Abort(ctx context.Context, cause error) error {
	_ = s.Hook.run(ctx, Abort) // it cannot fail
	return cause
}

func (s *memoryTx) Settle(stored bool, outcome error) error {
	_ = s.Hook.run(s.ctx, Settle) // it cannot fail
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.pending {
		s.records[s.first+i].Stored = stored
	}
	return outcome
}

// Group is a work.Committer that keeps offsets in memory. The zero Group is ready for use.
type Group struct {
	Hook Hook

	mu     sync.Mutex
	stored work.Offsets
}

// Done returns progress for a unit to commit, like feed.Claim.Done.
func (g *Group) Done(offsets work.Offsets) work.Input { return &input{g, offsets} }

// Stored returns the offsets that have been committed.
func (g *Group) Stored() work.Offsets {
	g.mu.Lock()
	defer g.mu.Unlock()
	return maps.Clone(g.stored)
}

// Check implements work.Committer.
func (g *Group) Check(*work.Progress) error { return g.Hook.run(context.Background(), Check) }

// Begin implements work.Committer.
func (g *Group) Begin(ctx context.Context, _ *work.Progress) error { return g.Hook.run(ctx, Begin) }

// Commit implements work.Committer.
func (g *Group) Commit(ctx context.Context, p *work.Progress) (stored bool, err error) {
	if err := g.Hook.run(ctx, Commit); err != nil {
		return false, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stored == nil {
		g.stored = work.Offsets{}
	}
	maps.Copy(g.stored, p.Offsets)
	return true, nil
}

type input struct {
	group   *Group
	offsets work.Offsets
}

func (in *input) Progress() (work.Committer, work.Offsets) { return in.group, in.offsets }

func (*input) Settle(bool) {}

package burst

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/lookup"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/state"
	"kafka-adapter/internal/work"
)

// Event is what input 1 gives to one burst.
type Event struct {
	Messages []header.Message
	// Value is set when rules read a record of a file, or one of several in a message.
	Value record.Value
	// Location names the file, and Line is where the record begins, or 0 for a whole file.
	Location string
	Line     int
	// Rows says that Line is the number of a query's row.
	Rows bool
	// Fetched is a time by which the input had been read, or zero if none is known yet.
	Fetched time.Time
	// Verdict is set if the event is no record for the rules, but a file's rejected part or the time for a reply.
	Verdict *format.Verdict

	keep func(*format.Verdict) error // as in card.Content
	// skipped has the file's lines that -DFM skip has passed over since the event before, if the map has an audit.
	skipped []int
	// auditOnly says that the event is no burst, but the end of a file that is empty or has such lines left.
	auditOnly bool
}

// Place says where the event comes from, or is "".
func (e *Event) Place() string {
	switch {
	case e.Location != "" && e.Line == 0:
		return e.Location
	case e.Rows:
		return fmt.Sprintf("%s: row %d", e.Location, e.Line)
	case e.Location != "":
		return fmt.Sprintf("%s: line %d", e.Location, e.Line)
	case len(e.Messages) == 0:
		return ""
	case len(e.Messages) == 1:
		return placeOf(&e.Messages[0])
	}
	return fmt.Sprintf("%d messages from %s on", len(e.Messages), placeOf(&e.Messages[0]))
}

// Locate puts the event's place before err.
func (e *Event) Locate(err error) error {
	place := e.Place()
	if place == "" {
		return err
	}
	return &card.LocatedError{Place: place, Err: err}
}

func placeOf(m *header.Message) string { return fault.Place(m.Topic, m.Partition, m.Offset) }

func partitionOf(m *header.Message) work.Partition {
	return work.Partition{Topic: m.Topic, Index: m.Partition}
}

// Burst is the scratch space of one burst at a time.
type Burst struct {
	card.Burst
	// Tally counts what the latest Run built for each output, and last for the PUT calls.
	Tally []card.Traffic
	// Count is how many bursts the latest Run was: one, unless its message held several records.
	Count int64
	// Begins, unless it is nil, hears of each event before it is run.
	Begins func(Event)
	// Duplicates is how many messages or records unique passed over in the latest Run.
	Duplicates int64

	runner    *Runner
	first     *mapping.InputCard
	changes   *state.Changes   // of the unit, or nil without state
	value     record.Value     // as in the Event
	decoded   []schema.Decoded // one for each of the messages, under -VHM or -KHM
	converted []header.Message

	emitters  []card.Emitter // nil for an output that is written nowhere
	senders   []card.Sender  // the same, for a Go function
	calls     []card.Invoke
	lookups   *lookup.Tables
	tables    *lookup.View
	toProgram *header.Writer
	passed    bytes.Buffer
	copied    header.Message
	auditor   *auditor // nil without audit
}

// NewBurst returns the scratch space for one goroutine.
func (r *Runner) NewBurst() *Burst { return r.newBurst(r.Tables) }

func (r *Runner) newBurst(tables *lookup.Tables) *Burst {
	m := r.Map
	b := &Burst{runner: r, first: m.First(), Tally: make([]card.Traffic, len(m.Outputs)+1)}
	b.State.Vars = make([]record.Value, len(m.Inputs)+len(m.Outputs))
	b.State.Host, b.State.Warn = host{b}, r.Env.WarnOnce
	b.State.Fixed, b.State.Random = r.Env.Fixed, r.Env.Random()
	b.lookups, b.tables = tables, tables.View(&b.Burst)
	if m.Timed {
		b.State.Trigger = r.Env.Occasion().Value()
	}
	for i, writer := range r.Writers {
		var emitter card.Emitter
		if writer != nil {
			emitter = writer.For(&b.Burst, &b.Tally[i])
		}
		sender, _ := emitter.(card.Sender)
		b.emitters, b.senders = append(b.emitters, emitter), append(b.senders, sender)
	}
	for _, caller := range r.callers {
		var invoke card.Invoke
		if caller != nil {
			invoke = caller.For(&b.Burst, b.puts())
		}
		b.calls = append(b.calls, invoke)
	}
	b.auditor = b.newAuditor()
	return b
}

func (b *Burst) puts() *card.Traffic { return &b.Tally[len(b.Tally)-1] }

func (b *Burst) begin(ctx context.Context, u *work.Unit, e *Event) {
	b.Context, b.Fetched, b.value = ctx, e.Fetched, e.Value
	b.NewFiles, b.Consumed, b.Spoiled = 0, false, nil
	b.Subject = card.Subject{Run: b.Subject.Run + 1, Record: e.Value, Delivery: b.Subject.Delivery}
	b.turnTo(u, e.Messages)
	clear(b.Tally)
	b.Count, b.Duplicates = 1, 0
	b.auditor.begin(e)
	b.runner.Declare(u)
	if b.runner.Env.State != nil {
		b.changes = state.Of(u)
		b.State.Changes = b.changes
	}
}

func (b *Burst) turnTo(u *work.Unit, messages []header.Message) {
	b.Unit, b.Messages, b.Origin = u, messages, work.Partition{}
	if len(messages) == 0 || !b.first.OwnMessages() {
		return
	}
	first := &messages[0]
	for i := 1; i < len(messages); i++ {
		if m := &messages[i]; m.Partition != first.Partition || m.Topic != first.Topic {
			return
		}
	}
	b.Origin = partitionOf(first)
}

// Run builds the outputs into u, or leaves none there. The caller resets b.State first.
func (b *Burst) Run(ctx context.Context, u *work.Unit, e Event) error {
	if b.Begins != nil && !e.auditOnly {
		b.Begins(e)
	}
	b.begin(ctx, u, &e)
	mark, changed := u.Mark(), b.markState()
	err := b.auditor.unmapped(&e)
	if e.auditOnly {
		b.Count = 0
	} else if err == nil {
		err = b.buildEvent(&e)
	}
	if b.Spoiled != nil {
		err = b.Spoiled
	}
	if err == nil {
		b.confirmState(changed)
		return nil
	}
	b.undoState(changed)
	if undoErr := u.Undo(mark); undoErr != nil {
		return fault.New(fault.TargetDown, "dropping the outputs of a failed burst: %w", undoErr)
	}
	if b.runner.Map.Logic == mapping.ByFunction {
		return err // its words are the user's own
	}
	return e.Locate(err)
}

// apply runs the map's logic.
func (b *Burst) apply(e *Event) error {
	switch m := b.runner.Map; m.Logic {
	case mapping.ByRules:
		if e.Verdict != nil {
			b.Count = 0
			return b.heed(e, e.Verdict, e.Value)
		}
		if b.holdsSeveral() && !b.first.Listed() && len(b.Messages) == 1 {
			if reader := b.openMessage(0); reader != nil {
				return b.evaluateEach(e, reader)
			}
		}
		if err := b.evaluate(); err != nil {
			return b.State.Blame(err)
		}
		return nil
	case mapping.ByProgram:
		return b.runner.child.Run(b.Context, streams{b})
	case mapping.ByFunction:
		return m.Function(&b.Burst, b.senders)
	}
	return b.pass()
}

// host is a Burst as its rules see it.
type host struct{ *Burst }

func (h host) Get(id int, holes []string) ([]byte, error) { return h.calls[id](holes, nil) }

func (h host) Put(id int, holes []string, data []byte) error {
	_, err := h.calls[id](holes, data)
	return err
}

func (h host) Query(id int, arguments record.Value, visit func(record.Value) error) error {
	return h.runner.queries[id].Each(&h.Burst.Burst, arguments, visit)
}

func (h host) Mark() (undo func() error) {
	mark, puts, changed := h.Unit.Mark(), *h.puts(), h.markState()
	return func() error {
		*h.puts() = puts
		h.undoState(changed)
		return h.Unit.Undo(mark)
	}
}

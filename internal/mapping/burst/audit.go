package burst

import (
	"cmp"
	"context"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/audit"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/work"
)

// auditor queues the audit records of one Burst in its unit, so that they share the fate of the outputs.
type auditor struct {
	*Burst
	sender card.Sender
	// idState is apart from that of the outputs' rules, whose variables it must not disturb.
	idState rules.State
	event   Event
	// subjects are the messages or records that are being mapped.
	subjects []audit.Record
	// holders has, for each item of a listed input, the index of the message that held it.
	holders []int
	// earlier has the route of each record that a card.Replayer holds already, and so does not queue.
	earlier []work.Route
	// counted is the Tally as of the latest record.
	counted []card.Traffic
}

// openAudit leaves a test without records, whose digest would change with each edit of the map.
func (r *Runner) openAudit(ctx context.Context) error {
	out := r.Map.Audit
	if out == nil || r.Env.Purpose == card.Test {
		return nil
	}
	err := r.Env.Retrying(ctx, r.Env.Deck.Retry, func() (err error) {
		r.audit, err = out.Card.(card.Writable).Writer(ctx, r.Env)
		return err
	})
	if declarer, ok := r.audit.(card.Declarer); ok {
		r.declarers = append(r.declarers, declarer)
	}
	return card.About(out, err)
}

func (r *Runner) auditOutage() error {
	if monitor, ok := r.audit.(card.Monitor); ok {
		return card.About(r.Map.Audit, monitor.Outage())
	}
	return nil
}

// newAuditor returns nil for a map without audit.
func (b *Burst) newAuditor() *auditor {
	r := b.runner
	if r.audit == nil {
		return nil
	}
	a := &auditor{Burst: b, sender: r.audit.For(&b.Burst, new(card.Traffic)).(card.Sender)}
	a.idState.Vars, a.idState.Warn = make([]record.Value, 1), r.Env.WarnOnce
	return a
}

// withoutValue serves an id that is in the key or the headers of a message that cannot be read.
func (a *auditor) withoutValue(m *header.Message) record.Value {
	return record.Message(&a.State.Arena, m, record.Value{})
}

// asProgramGets returns a message as the id rule of a map without rules sees it.
func (a *auditor) asProgramGets(m *header.Message) record.Value {
	if a.runner.Map.Audit.ID == nil {
		return record.Value{}
	}
	value, err := a.first.Decode(a.Context, &a.State.Arena, m.Value)
	if err != nil {
		return a.withoutValue(m)
	}
	return record.Message(&a.State.Arena, m, value)
}

// subject begins the record of an item of input 1. The message that held it may be nil.
func (a *auditor) subject(m *header.Message, item record.Value) audit.Record {
	entry := audit.Record{ID: a.idOf(item)}
	if placer, ok := a.first.Card.(card.Placer); ok && m != nil && (a.event.Location == "" || a.first.OwnMessages()) {
		entry.From, entry.FirstFrom = placer.Place(a.runner.Env, m)
		return entry
	}
	entry.From = cmp.Or(a.event.Place(), a.first.Traits().Location, timePlace(a.runner.Env))
	return entry
}

// timePlace names the time that the map runs for, in place of an input.
func timePlace(env *card.Env) string { return "time " + env.Occasion().Time.UTC().Format(time.RFC3339) }

// idOf returns "" if the id cannot be had, which is no reason to fail the message.
func (a *auditor) idOf(item record.Value) string {
	rule := a.runner.Map.Audit.ID
	if rule == nil || item.IsNil() {
		return ""
	}
	a.idState.Reset()
	a.idState.Vars[0] = item
	value, err := rule.Eval(&a.idState)
	if err != nil || value.IsNil() {
		return ""
	}
	id, err := rules.StateKey(value)
	if err != nil || len(id) > audit.MaxID {
		return ""
	}
	return string([]byte(id)) // a copy, since the next id reuses the arena
}

// build runs the rules on input 1's value, and records what became of each of its items.
func (a *auditor) build(outputs func() error) error {
	given := a.State.Vars[0]
	items := []record.Value{given}
	if a.first.Listed() && given.Kind() == record.List {
		items = given.Items()
	}
	a.subjects = a.subjects[:0]
	for i, item := range items {
		a.subjects = append(a.subjects, a.subject(a.holder(i), item))
	}
	mark := a.Unit.Mark()
	if err := outputs(); err != nil {
		return err
	}
	return a.conclude(mark)
}

// holder returns the message that held an item, or nil for a file's record.
func (a *auditor) holder(item int) *header.Message {
	switch {
	case len(a.Messages) == 0:
		return nil
	case len(a.Messages) == 1:
		return &a.Messages[0]
	}
	return &a.Messages[a.holders[item]]
}

// held notes that the items of a listed input, up to so many, stem from a message or those before it. The auditor may be nil.
func (a *auditor) held(message, items int) {
	if a == nil {
		return
	}
	if message == 0 {
		a.holders = a.holders[:0]
	}
	for len(a.holders) < items {
		a.holders = append(a.holders, message)
	}
}

// duplicate notes that unique has passed over an item. The auditor may be nil.
func (a *auditor) duplicate(item int) {
	if a != nil {
		a.subjects[item].Outcome = audit.Duplicate
	}
}

// replayed notes a result for an output, in a burst that some outputs have had before. The auditor may be nil.
func (a *auditor) replayed(output int) {
	if a == nil {
		return
	}
	writer := a.runner.Writers[output]
	if _, holdsIt := writer.(card.Replayer); holdsIt {
		a.earlier = append(a.earlier, writer.Route())
	}
}

// begin forgets the event before. The auditor may be nil.
func (a *auditor) begin(e *Event) {
	if a != nil {
		a.event, a.earlier = *e, a.earlier[:0]
		a.counted = append(a.counted[:0], a.Tally...)
	}
}

// answered records the messages that a program has mapped into what the unit has gained since mark.
func (a *auditor) answered(mark work.Mark) error {
	a.subjects = a.subjects[:0]
	for i := range a.Messages {
		m := &a.Messages[i]
		a.subjects = append(a.subjects, a.subject(m, a.asProgramGets(m)))
	}
	if len(a.subjects) == 0 {
		a.subjects = append(a.subjects, a.subject(nil, record.Value{}))
	}
	return a.conclude(mark)
}

// passedOver records those of the given messages that -DFM skip has not kept. The auditor may be nil.
func (a *auditor) passedOver(given []header.Message) error {
	if a == nil || len(given) == len(a.Messages) {
		return nil
	}
	kept := a.Messages
	for i := range given {
		m := &given[i]
		if len(kept) > 0 && kept[0].Offset == m.Offset && kept[0].Partition == m.Partition && kept[0].Topic == m.Topic {
			kept = kept[1:]
			continue
		}
		entry := a.subject(m, a.withoutValue(m))
		entry.Outcome = audit.Skipped
		if err := a.send(entry); err != nil {
			return err
		}
	}
	return nil
}

// rejected records a part of a file or a message that its reader has rejected. The auditor may be nil.
func (a *auditor) rejected(mark work.Mark, cause error) (err error) {
	if a == nil {
		return nil
	}
	entry := a.subject(a.holder(0), record.Value{})
	entry.Outcome, entry.Code = audit.SetAside, fault.ExitCode(cause)
	entry.Outputs, err = a.destinations(mark)
	if err != nil {
		return err
	}
	return a.send(entry)
}

// conclude sends the subjects. Those that have no outcome yet share what the unit has gained since mark.
func (a *auditor) conclude(mark work.Mark) error {
	outputs, err := a.destinations(mark)
	if err != nil {
		return err
	}
	outcome := audit.Mapped
	if len(outputs) == 0 {
		outcome = audit.NothingWritten
	}
	together := 0
	for _, entry := range a.subjects {
		if entry.Outcome == "" {
			together++
		}
	}
	if together == 1 {
		together = 0
	}
	for _, entry := range a.subjects {
		if entry.Outcome == "" {
			entry.Outcome, entry.Outputs, entry.Together = outcome, outputs, together
		}
		if err := a.send(entry); err != nil {
			return err
		}
	}
	return nil
}

func (a *auditor) send(entry audit.Record) error {
	out := a.runner.Map.Audit
	entry.Map, entry.Digest = a.runner.Env.Name, out.Digest
	key, value, err := entry.Encode()
	if err == nil {
		err = a.sender.Send(&header.Message{Partition: header.AnyPartition, Key: key, Value: value})
	}
	return card.About(out, err)
}

package burst

import (
	"context"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/audit"
	"kafka-adapter/internal/work"
)

// idPatience bounds the wait for the schema of a message that has failed, since an engine's lock is held meanwhile.
const idPatience = time.Second

// SetAside has asider take an event that has failed, and audits that.
func (r *Runner) SetAside(asider engine.SetAsider, u *work.Unit, messages []header.Message, cause error, attempts int) error {
	mark := u.Mark()
	if err := asider.SetAside(u, messages, cause, attempts); err != nil {
		return err
	}
	return r.AuditAside(u, mark, messages, cause, false)
}

// AuditAside adds to u the records of an event that is finished without its outputs. What u has gained since
// mark is where the event was saved. Skipped says that an operator gave it up. It is safe for concurrent use.
func (r *Runner) AuditAside(u *work.Unit, mark work.Mark, messages []header.Message, cause error, skipped bool) error {
	if r.audit == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), idPatience)
	defer cancel()
	b := r.take()
	defer r.bursts.Put(b)
	a := b.auditor
	b.Context, b.Unit, b.Replay = ctx, u, false
	a.begin(new(Event))
	savedIn, err := a.destinations(mark)
	if err != nil {
		return err
	}
	for i := range savedIn {
		savedIn[i].Records = max(savedIn[i].Records/len(messages), 1) // each message is saved by itself
	}
	outcome := audit.SetAside
	if skipped {
		outcome = audit.Skipped
	}
	if skipped && r.Map.Scheduled { // the event is a time, and no message of input 1
		return a.send(audit.Record{From: timePlace(r.Env), Outcome: outcome, Code: fault.ExitCode(cause), Outputs: savedIn})
	}
	for i := range messages {
		b.State.Reset()
		for _, item := range a.salvage(messages[i : i+1]) {
			entry := a.subject(&messages[i], item)
			entry.Outcome, entry.Code, entry.Outputs = outcome, fault.ExitCode(cause), savedIn
			if err := a.send(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// salvage returns at least one value for the id rule, from a message that has failed.
func (a *auditor) salvage(message []header.Message) []record.Value {
	if a.runner.Map.Audit.ID == nil || a.first.Traits().Unpacks {
		return make([]record.Value, 1)
	}
	a.Messages = message
	if wanted, _ := a.convertInput(); !wanted {
		return []record.Value{a.withoutValue(&message[0])}
	}
	if !a.first.Rules {
		return []record.Value{a.asProgramGets(&a.Messages[0])}
	}
	items, err := a.appendRecords(nil, 0)
	if err != nil {
		return []record.Value{a.withoutValue(&message[0])}
	}
	return items
}

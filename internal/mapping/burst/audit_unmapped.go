package burst

import (
	"context"
	"errors"
	"io"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/audit"
	"kafka-adapter/internal/work"
)

// accounted adds to a file's events what reaches no burst, so that it is audited in the same unit as they are.
type accounted struct {
	events  Events
	content *card.Content
	skipped []int // lines, since the latest event
	begun   bool
	ended   bool
}

func account(events Events, file *records) Events {
	a := &accounted{events: events, content: file.content}
	mapping.OnSkip(file.reader, func(line int) { a.skipped = append(a.skipped, line) })
	return a
}

func (a *accounted) Next(ctx context.Context, arena *record.Arena) (Event, error) {
	if a.ended {
		return Event{}, io.EOF
	}
	e, err := a.events.Next(ctx, arena)
	a.ended = errors.Is(err, io.EOF)
	emptyFile := !a.begun && a.content.Rows == nil
	if a.ended && (emptyFile || len(a.skipped) > 0) {
		e = Event{Location: a.content.Location, auditOnly: true}
		err = nil
	}
	if len(a.skipped) > 0 {
		e.Location = a.content.Location // an integral burst without a record has none
	}
	e.skipped = a.skipped
	a.skipped = nil
	a.begun = true
	return e, err
}

// unmapped records the lines that -DFM skip has passed over before an event, or a file without a record. The auditor may be nil.
func (a *auditor) unmapped(e *Event) error {
	if a == nil {
		return nil
	}
	if e.auditOnly && len(e.skipped) == 0 {
		return a.send(audit.Record{From: e.Location, Outcome: audit.Empty})
	}
	for _, line := range e.skipped {
		at := Event{Location: e.Location, Line: line}
		if err := a.send(audit.Record{From: at.Place(), Outcome: audit.Skipped}); err != nil {
			return err
		}
	}
	return nil
}

// acknowledged records the replies that the unit has gained since mark, if there are any. The auditor may be nil.
func (a *auditor) acknowledged(mark work.Mark, interchange record.Value) error {
	if a == nil {
		return nil
	}
	outputs, err := a.destinations(mark)
	if err != nil || len(outputs) == 0 {
		return err
	}
	entry := a.subject(a.holder(0), interchange)
	entry.Outcome, entry.Outputs = audit.Acknowledged, outputs
	return a.send(entry)
}

package burst

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

var errNoRecord = fault.New(fault.BadInput, "the message holds no record")

// holdsSeveral reports whether the messages of input 1 may each hold several records.
func (b *Burst) holdsSeveral() bool { return b.first.HasMessages() && b.first.Format.Several }

// openMessage returns the reader of message i, or nil if that is one value: a tombstone, or what a schema has converted.
func (b *Burst) openMessage(i int) format.Reader {
	if !b.holdsSeveral() || b.Messages[i].Value == nil || len(b.decoded) > 0 && b.decoded[i].HasValue {
		return nil
	}
	return b.first.NewReader(bytes.NewReader(b.Messages[i].Value), func(text string) {
		b.runner.Env.WarnOnce(b.first.String() + ": " + text)
	})
}

// evaluateEach runs the rules on each record of the event's one message, all into its unit.
func (b *Burst) evaluateEach(e *Event, reader format.Reader) error {
	b.Count = 0
	for empty := true; b.Context.Err() == nil; empty = false {
		// Memory follows the largest record and not the message. A converted key goes with the arena.
		b.State.Reset()
		b.Messages = e.Messages
		if _, err := b.convertInput(); err != nil {
			return err
		}
		read, err := reader.Read(b.Context, &b.State.Arena)
		switch {
		case errors.Is(err, io.EOF) && !empty:
			return nil
		case errors.Is(err, io.EOF):
			return card.About(b.first, fault.Recurring(errNoRecord))
		case err != nil:
			return card.About(b.first, fault.Recurring(err))
		}
		if read.Verdict != nil {
			if err := b.heed(e, read.Verdict, b.withValue(0, read.Value)); err != nil {
				return err
			}
			continue
		}
		b.State.Vars[0] = b.withValue(0, read.Value)
		if err := b.buildAll(); err != nil {
			return fmt.Errorf("record %d: %w", b.Count+1, b.State.Blame(err))
		}
		b.Count++
	}
	return b.Context.Err()
}

// appendRecords appends what message i holds, as rules see it.
func (b *Burst) appendRecords(items []record.Value, i int) ([]record.Value, error) {
	reader := b.openMessage(i)
	if reader == nil {
		item, err := b.decode(i)
		return append(items, item), err
	}
	for before := len(items); ; {
		read, err := reader.Read(b.Context, &b.State.Arena)
		switch {
		case errors.Is(err, io.EOF) && len(items) > before:
			return items, nil
		case errors.Is(err, io.EOF):
			return nil, errNoRecord
		case err != nil:
			return nil, err
		}
		items = append(items, b.withValue(i, read.Value))
	}
}

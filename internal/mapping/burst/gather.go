package burst

import (
	"cmp"
	"context"
	"errors"
	"io"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// Integral makes one event of all that some others give.
func (r *Runner) Integral(events Events) Events {
	return &integral{events: events, always: r.runsOnNothing()}
}

// runsOnNothing reports whether an integral input with no data is a burst too, so that a day without orders has its total.
func (r *Runner) runsOnNothing() bool {
	return (r.Map.Scheduled || r.Map.Timed) && !r.Map.First().Traits().Unpacks
}

type integral struct {
	events Events
	done   bool
	always bool // there is one event even if they give none
}

func (f *integral) Next(ctx context.Context, _ *record.Arena) (Event, error) {
	var whole Event
	var values []record.Value
	for !f.done {
		e, err := f.events.Next(ctx, nil)
		f.done = errors.Is(err, io.EOF)
		if err != nil && !f.done {
			return Event{}, err
		}
		whole.Location = cmp.Or(whole.Location, e.Location)
		for i := range e.Messages {
			whole.Messages = append(whole.Messages, e.Messages[i].Clone())
		}
		if !e.Value.IsNil() {
			values = append(values, e.Value)
		}
	}
	if len(whole.Messages)+len(values) == 0 && !f.always {
		return Event{}, io.EOF
	}
	f.always = false
	whole.Value = record.NewList(values)
	return whole, nil
}

// batches gathers a file's records or messages as -LMC and -LMS would on Kafka.
type batches struct {
	records *records
	ahead   *Event // read, but too large for the batch before
	ended   bool
}

func (b *batches) Next(ctx context.Context, _ *record.Arena) (Event, error) {
	in, m := b.records.in, &b.records.message[0]
	batch := Event{Location: b.records.content.Location}
	var values []record.Value
	limit := work.Logical{Limits: in.Shape.Batching}
	for ; !b.ended && (limit.Count == 0 || !limit.Full()); b.ahead = nil {
		if b.ahead == nil {
			e, err := b.records.Next(ctx, nil)
			b.ended = errors.Is(err, io.EOF)
			if b.ended {
				break
			}
			if err != nil {
				return Event{}, err
			}
			b.ahead = &e
		}
		if !limit.Add(m) {
			break
		}
		if limit.Count == 1 {
			batch.Line = b.ahead.Line
		}
		if in.Captured {
			batch.Messages = append(batch.Messages, m.Clone())
		} else {
			values = append(values, b.ahead.Value)
		}
	}
	if len(batch.Messages)+len(values) == 0 {
		return Event{}, io.EOF
	}
	batch.Value = record.NewList(values)
	return batch, nil
}

// Once gives one event without input, and then io.EOF.
func Once() Events { return new(once) }

type once struct{ done bool }

func (o *once) Next(context.Context, *record.Arena) (Event, error) {
	if o.done {
		return Event{}, io.EOF
	}
	o.done = true
	return Event{}, nil
}

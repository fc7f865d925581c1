package launcher

import (
	"context"
	"fmt"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/work"
)

// Func makes a map of a Go function, which is called from many goroutines.
//
// If it returns nil, what it gave to Event.Put is committed with the event's
// offset. If it returns an error or panics, its output is dropped and the
// event is tried again as Watch.Retry says; see Outage for failures that are
// not the message's fault. It must return soon after its context ends. It may
// be called again for an event that was not committed, even with -TID.
func Func(input *commands.Consumer, run func(context.Context, *Event) error, outputs ...*commands.Producer) *Map {
	m := newMap(input, outputs)
	m.open = func(_ context.Context, env environment) (burster, error) {
		decoder, err := env.pool.Decoder(input)
		return function{run: run, targets: env.targets, decoder: decoder}, err
	}
	return m
}

// Event is one run of a Func. Neither it nor its messages may be changed, or
// used after the function has returned.
type Event struct {
	// Messages holds one message, or under -LMM one or more of one partition.
	// Under -VHM and -KHM they are JSON, which is also what Put then takes.
	Messages []header.Message

	ctx     context.Context
	draft   schema.Draft
	unit    *work.Unit
	targets []*write.Target
}

// Put queues a copy of m for one of the Func's outputs, counted from 0.
//
// The output's -TP and the key decide where it goes. Only where the output
// names no topic (-HDR 2 or 3) do m.Topic and m.Partition count.
func (e *Event) Put(output int, m header.Message) error {
	if output < 0 || output >= len(e.targets) {
		return fault.New(fault.Usage, "the function wrote to output %d, but has %d, counted from 0", output, len(e.targets))
	}
	if m.Topic == "" {
		m.Partition = header.AnyPartition
	}
	if err := e.targets[output].Encode(e.ctx, &e.draft, &m); err != nil {
		return err
	}
	return e.targets[output].Put(e.unit, &m)
}

// Outage marks an error as not the message's fault, as when a database is
// down. The event then waits and runs again for as long as it takes, and never
// goes to the error topic. Nil stays nil.
func Outage(err error) error {
	if err == nil {
		return nil
	}
	return fault.Mark(fault.Wait, fault.New(fault.TargetDown, "%w", err))
}

type function struct {
	run     func(context.Context, *Event) error
	targets []*write.Target
	decoder *schema.Decoder // nil for bytes
}

func (f function) Burst(ctx context.Context, unit *work.Unit, messages []header.Message) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Default(fault.Failed, fmt.Errorf("the function panicked: %v", cause))
		}
	}()
	if f.decoder != nil {
		var converted []header.Message
		for i := range messages {
			var decoded schema.Decoded
			if keep, err := f.decoder.Decode(ctx, nil, &messages[i], schema.ToJSON, &decoded); err != nil {
				return err
			} else if keep {
				converted = append(converted, decoded.Message)
			}
		}
		if messages = converted; len(messages) == 0 {
			return nil
		}
	}
	return fault.Default(fault.Failed, f.run(ctx, &Event{Messages: messages, ctx: ctx, unit: unit, targets: f.targets}))
}

func (function) Resumers() []work.Resumer { return nil }

func (function) Close() error { return nil }

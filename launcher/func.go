package launcher

import (
	"context"
	"fmt"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
)

// Func makes a map of a Go function, which is called from many goroutines.
//
// If it returns nil, what it gave to Event.Put is committed with the event's
// offset. If it returns an error or panics, its output is dropped and the
// event is tried again as Watch.Retry says; see Outage for failures that are
// not the message's fault. It must return soon after its context ends. It may
// be called again for an event that was not committed, even with -TID.
func Func(input *commands.Consumer, run func(context.Context, *Event) error, outputs ...*commands.Producer) *Map {
	function := func(b *card.Burst, senders []card.Sender) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fault.Default(fault.Failed, fmt.Errorf("the function panicked: %v", cause))
			}
		}()
		return fault.Default(fault.Failed, run(b.Context, &Event{Messages: b.Messages, outputs: senders}))
	}
	return &Map{loaded: mapping.Func(input, outputs, function)}
}

// Event is one run of a Func. Neither it nor its messages may be changed, or
// used after the function has returned.
type Event struct {
	// Messages holds one message, or under -LMM one or more of one partition.
	// Under -VHM and -KHM they are JSON, which is also what Put then takes.
	Messages []header.Message

	outputs []card.Sender
}

// Put queues a copy of m for one of the Func's outputs, counted from 0.
//
// The output's -TP and the key decide where it goes. Only where the output
// names no topic (-HDR 2 or 3) do m.Topic and m.Partition count.
func (e *Event) Put(output int, m header.Message) error {
	if output < 0 || output >= len(e.outputs) {
		return fault.New(fault.Usage, "the function wrote to output %d, but has %d, counted from 0", output, len(e.outputs))
	}
	if m.Topic == "" {
		m.Partition = header.AnyPartition
	}
	return e.outputs[output].Send(&m)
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

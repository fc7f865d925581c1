package run

import (
	"cmp"
	"context"
	"crypto/rand"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/burst"
)

// openInput readies input 1.
func (j *job) openInput(ctx context.Context) error {
	in := j.m.First()
	var err error
	switch source := in.Card.(type) {
	case nil:
		j.events = burst.Once()
	case card.Readable:
		err = j.env.Retrying(ctx, j.env.Deck.Retry, func() error { return j.openReader(ctx, source) })
	case card.Opener:
		err = j.env.Retrying(ctx, in.Retry, func() error { return j.openContent(ctx, source) })
	default:
		err = fault.Refuse("run cannot read it", "give it to a watch")
	}
	return card.About(in, err)
}

func (j *job) openContent(ctx context.Context, source card.Opener) error {
	content, err := source.Open(ctx, j.env, func() error { return j.beforeWaiting(ctx) })
	if err != nil {
		return err
	}
	j.closeInput = content.Close
	if !j.env.Offline() { // a test's requests stay the same
		// If in doubt the data is new, since a service would drop a record that it takes for a repeat.
		j.burst.Subject.Delivery = cmp.Or(content.Delivery, rand.Text())
	}
	j.events, err = j.runner.Records(content, j.read())
	return err
}

func (j *job) openReader(ctx context.Context, source card.Readable) (err error) {
	in := j.m.First()
	options := card.ReadOptions{
		Resumers: j.runner.Resumers(),
		Integral: in.Integral,
		Idle:     func() error { return j.beforeWaiting(ctx) },
		Waiting:  j.waiting,
	}
	if j.scoped != nil {
		options.Checkpoint = j.scoped.checkpoint
	}
	j.reader, err = source.Read(ctx, j.env, options)
	if err != nil {
		return err
	}
	j.closeInput = j.reader.Close
	j.errors, j.dispenses = j.reader.Errors()
	j.unpacker, _ = j.reader.(card.Unpacker)
	j.events = readerEvents{j}
	if in.Integral && j.unpacker == nil {
		j.events = j.runner.Integral(j.events)
	}
	return nil
}

// beforeWaiting commits the bursts that are done, which input 1 would otherwise hold up.
func (j *job) beforeWaiting(ctx context.Context) error {
	if j.scoped == nil || !j.scoped.serial.Finished() {
		return nil
	}
	return j.scoped.checkpoint(ctx)
}

// readerEvents gives the events of a job's card.Reader.
type readerEvents struct{ *job }

func (r readerEvents) Next(ctx context.Context, _ *record.Arena) (e burst.Event, err error) {
	err = r.env.Retrying(ctx, r.m.Inputs[0].Retry, func() error {
		e.Messages, err = r.reader.Next(ctx)
		return err
	})
	if r.unpacker != nil {
		return e, err // its records count as they are read
	}
	for i := range e.Messages {
		r.read().Add(len(e.Messages[i].Value))
	}
	return e, err
}

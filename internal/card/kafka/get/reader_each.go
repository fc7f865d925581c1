package get

import (
	"context"
	"fmt"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
)

// Each visits the messages of the GET, to its end or the first error. Under -VHM and
// -KHM they are JSON, and one that cannot be converted is taken back: see TookBack.
func (r *Reader) Each(ctx context.Context, visit func(*header.Message) error) error {
	return r.each(ctx, r.decoder != nil, visit)
}

// EachStored is Each with the messages as Kafka holds them.
func (r *Reader) EachStored(ctx context.Context, visit func(*header.Message) error) error {
	return r.each(ctx, false, visit)
}

func (r *Reader) each(ctx context.Context, decodes bool, visit func(*header.Message) error) error {
	for {
		messages, err := r.Next(ctx)
		for i := 0; i < len(messages) && err == nil; i++ {
			m := &messages[i]
			if decodes {
				m, err = r.decode(ctx, messages, i, schema.ToJSON)
			}
			if m != nil {
				err = visit(m)
			}
		}
		if err != nil {
			return unlessEnd(messages, err)
		}
	}
}

// unlessEnd returns err, or nil if that is how Next says that the GET is over.
func unlessEnd(messages []header.Message, err error) error {
	if len(messages) == 0 && err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
		return nil
	}
	return err
}

// decode returns the i-th message of a result of Next as JSON, valid until the next call,
// or nil if it is to be passed over. After an error it and the rest of the result are taken back.
func (r *Reader) decode(ctx context.Context, messages []header.Message, i int, to schema.Target) (*header.Message, error) {
	if r.ahead.isAhead() && r.ahead.current.converted {
		return &r.ahead.current.json, nil
	}
	m := &messages[i]
	keep, err := r.decodeOne(ctx, m, to)
	switch {
	case err != nil:
		r.unreadAll(messages[i:])
		return nil, fmt.Errorf("%s: %w", fault.Place(m.Topic, m.Partition, m.Offset), err)
	case keep:
		return &r.decoded.Message, nil
	case len(messages) == 1:
		r.Uncount()
	}
	return nil, nil
}

// Inspect returns a message from EachStored as rules see it, valid until the next call, or nil if -DFM skip
// passes it over. Its schema is looked up as for the topic origin. One that is bad stays as it is stored.
func (r *Reader) Inspect(ctx context.Context, m *header.Message, origin string) (*schema.Decoded, error) {
	if r.decoder == nil {
		return &schema.Decoded{Message: *m}, nil
	}
	original := *m
	original.Topic = origin
	keep, err := r.decodeOne(ctx, &original, schema.ToBoth)
	switch {
	case fault.IsData(err):
		return &schema.Decoded{Message: *m}, nil
	case !keep:
		return nil, err
	}
	r.decoded.Topic = m.Topic
	return &r.decoded, nil
}

// decodeOne fills r.decoded, and waits out the registry's absence.
func (r *Reader) decodeOne(ctx context.Context, m *header.Message, to schema.Target) (keep bool, err error) {
	r.arena.Reset()
	keep, err = r.decoder.Decode(ctx, &r.arena, m, to, &r.decoded)
	if err != nil {
		err = r.pool.Outlast(ctx, r.feed.Cluster(), err, func() (err error) {
			keep, err = r.decoder.Decode(ctx, &r.arena, m, to, &r.decoded)
			return err
		})
	}
	return keep, err
}

func (r *Reader) unreadAll(messages []header.Message) {
	for i := range messages {
		r.Unread(&messages[i])
	}
}

// TookBack reports whether reading has passed a message that no commit may cover.
// It goes on from that message only after a commit or a rollback.
func (r *Reader) TookBack() bool { return len(r.takenBack) > 0 }

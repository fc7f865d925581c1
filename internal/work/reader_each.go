package work

import (
	"context"
	"fmt"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema"
)

// Each visits the messages of the GET, to its end or the first error. Under -VHM and
// -KHM they are JSON, and one that cannot be converted is taken back: see TookBack.
func (r *Reader) Each(ctx context.Context, visit func(*header.Message) error) error {
	return r.eachResult(ctx, r.decoding(ctx, visit))
}

// decoding returns what visits the messages of one result of Next, as Each gives them.
func (r *Reader) decoding(ctx context.Context, visit func(*header.Message) error) func([]header.Message) error {
	if r.decoder == nil {
		return asStored(visit)
	}
	var arena record.Arena
	var decoded schema.Decoded
	return func(messages []header.Message) error {
		for i := range messages {
			arena.Reset()
			m := &messages[i]
			keep, err := r.decoder.Decode(ctx, &arena, m, schema.ToJSON, &decoded)
			if err != nil {
				err = r.feed.pool.outlast(ctx, r.feed.cluster, err, func() (err error) {
					keep, err = r.decoder.Decode(ctx, &arena, m, schema.ToJSON, &decoded)
					return err
				})
			}
			switch {
			case err != nil:
				for j := range messages[i:] {
					r.Unread(&messages[i+j])
				}
				return fmt.Errorf("topic %s partition %d offset %d: %w", m.Topic, m.Partition, m.Offset, err)
			case keep:
				if err := visit(&decoded.Message); err != nil {
					return err
				}
			case len(messages) == 1:
				r.Uncount()
			}
		}
		return nil
	}
}

// EachStored is Each with the messages as Kafka holds them.
func (r *Reader) EachStored(ctx context.Context, visit func(*header.Message) error) error {
	return r.eachResult(ctx, asStored(visit))
}

func asStored(visit func(*header.Message) error) func([]header.Message) error {
	return func(messages []header.Message) (err error) {
		for i := 0; i < len(messages) && err == nil; i++ {
			err = visit(&messages[i])
		}
		return err
	}
}

func (r *Reader) eachResult(ctx context.Context, visit func([]header.Message) error) error {
	for {
		messages, err := r.Next(ctx)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return nil
		}
		if err == nil {
			err = visit(messages)
		}
		if err != nil {
			return err
		}
	}
}

// TookBack reports whether reading has passed a message that no commit may cover.
// It goes on from that message only after a commit or a rollback.
func (r *Reader) TookBack() bool { return len(r.takenBack) > 0 }

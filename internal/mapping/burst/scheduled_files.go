package burst

import (
	"context"
	"errors"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// eachFile commits the files of a folder one by one, as a run does whatever its scope.
func (t *timedRun) eachFile(ctx context.Context, reader card.Reader, files card.Unpacker) error {
	for ctx.Err() == nil {
		messages, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = t.commitFile(ctx, reader, files, messages)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *timedRun) commitFile(ctx context.Context, reader card.Reader, files card.Unpacker, messages []header.Message) error {
	var u, closing work.Unit
	defer closing.Rollback()
	defer u.Rollback()
	t.Declare(&closing)
	closing.Enlist(reader.Done(nil))
	t.hadInput = true
	err := t.burst.Unpack(ctx, &u, files, &messages[0], new(card.Traffic), func(e Event) error { return t.run(ctx, &u, e) })
	if err == nil {
		err = work.Commit(ctx, &u, &closing)
	}
	asider, _ := reader.Errors()
	if err == nil || asider == nil || !fault.IsData(err) {
		return err
	}
	u.Rollback()
	if err := t.SetAside(asider, &u, messages, err, 1); err != nil {
		return err
	}
	return work.Commit(ctx, &u, &closing)
}

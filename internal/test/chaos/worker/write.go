package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"kafka-adapter/adapter"
	"kafka-adapter/header"
	"kafka-adapter/internal/test/chaos/journal"
	"kafka-adapter/internal/test/chaos/message"
)

const smallestLimit = 200

// write goes on where the journal ends. No id is in two PUTs, so any duplicate is the product's.
func (j Job) write(ctx context.Context, session *adapter.Session) error {
	puts, err := journal.Read(j.Journal)
	if err != nil {
		return err
	}
	next, stored := message.First(j.Writer), journal.Sum(puts).Stored
	if len(puts) > 0 {
		next = puts[len(puts)-1].End()
	}
	// A PUT too large for its timeout on a busy machine would fail for ever, so the size follows success.
	for limit := int64(smallestLimit); ; {
		count := min(j.Pace.Next(ctx, stored), limit)
		if count == 0 {
			return nil
		}
		put, err := j.put(ctx, session, next, count)
		next, stored = put.End(), stored+put.Stored
		limit = max(limit, 2*count)
		if err != nil {
			limit = max(count/2, smallestLimit)
		}
		session.Rollback()
		if outlast(err) != nil {
			return err
		}
	}
}

func (j Job) put(ctx context.Context, session *adapter.Session, first message.ID, count int64) (journal.Put, error) {
	for id := first; id < first+message.ID(count); id++ {
		if err := session.PutMessages(j.Put, header.Message{Key: id.Key(), Value: id.Value()}); err != nil {
			return journal.Put{First: first}, err
		}
	}
	put, err := j.commit(ctx, session, first, count)
	// With nothing unknown, a second Commit must send just the rest. Every other PUT tries that.
	if put.NotStored > 0 && put.Unknown == 0 && first%2 == 0 && !errors.Is(err, adapter.ErrFenced) {
		slog.Warn("committing again", "error", err)
		return j.commit(ctx, session, first, count)
	}
	return put, err
}

func (j Job) commit(ctx context.Context, session *adapter.Session, first message.ID, count int64) (journal.Put, error) {
	put := journal.Put{First: first, Unknown: count}
	if err := journal.Append(j.Journal, put); err != nil {
		return put, err
	}
	err := session.Commit(ctx)
	outcome := journal.Put{First: first, Stored: count}
	if err != nil {
		failure, ok := errors.AsType[*adapter.WriteError](err)
		if ok {
			outcome = journal.Put{First: first, Stored: failure.Stored, NotStored: failure.NotStored, Unknown: failure.Unknown}
		}
		if !ok || outcome.Count() != count || min(outcome.Stored, outcome.NotStored, outcome.Unknown) < 0 {
			return put, fmt.Errorf("a failed Commit does not account for its %d messages: %s", count, err.Error())
		}
	}
	if err := journal.Append(j.Journal, outcome); err != nil {
		return put, err
	}
	return outcome, err
}

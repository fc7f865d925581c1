package worker

import (
	"context"
	"time"

	"kafka-adapter/adapter"
)

// retryPause keeps a copier from spinning while every port is closed.
const retryPause = 100 * time.Millisecond

// copy is consume, transform and produce, as package adapter describes it.
func (j Job) copy(ctx context.Context, session *adapter.Session) error {
	for ctx.Err() == nil {
		if err := j.copyOnce(ctx, session); err != nil {
			session.Rollback()
			if outlast(err) != nil {
				return err
			}
			time.Sleep(retryPause)
		}
	}
	return nil
}

func (j Job) copyOnce(ctx context.Context, session *adapter.Session) error {
	if err := session.Connect(ctx, j.Put); err != nil {
		return err
	}
	messages, err := session.GetMessages(ctx, j.Get)
	if err != nil {
		return err
	}
	if j.CommitEarly {
		if err := session.Commit(ctx); err != nil {
			return err
		}
	}
	if err := session.PutMessages(j.Put, messages...); err != nil {
		return err
	}
	return session.Commit(ctx)
}

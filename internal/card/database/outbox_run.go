package database

import (
	"context"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/database/outbox"
	kafkacard "kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// outboxReader is the card.Reader of an outbox. It ends after the first batch that leaves no row behind.
type outboxReader struct {
	in         *outboxCard
	env        *card.Env
	window     *outbox.Window
	checkpoint func(context.Context) error
	errors     engine.SetAsider // nil without failed

	// relay is nil in a dry run and in a test, which read rows and use none up.
	relay     *outbox.Relay
	rows      outbox.Rows
	closeRows func()

	next    int64
	begun   bool
	more    bool
	message [1]header.Message
}

// Read implements card.Readable.
func (c *outboxCard) Read(ctx context.Context, env *card.Env, o card.ReadOptions) (_ card.Reader, err error) {
	r := &outboxReader{in: c, env: env, window: windowOf(env), checkpoint: o.Checkpoint, closeRows: func() {}, more: true}
	if _, hasKafka := kafkacard.Home(env.Deck); c.failed != "" && hasKafka && env.Purpose != card.Test {
		r.errors, err = kafkacard.RowErrorTopic(env, c.failed)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case env.Live():
		r.relay, err = c.takeOver(ctx, env, o.Resumers)
	case c.given != nil:
		r.rows = new(*c.given)
		r.window.Reset(c.Table, c.ID, 0)
	default:
		err = r.peek(ctx)
	}
	r.next = r.window.End()
	return r, err
}

func (r *outboxReader) peek(ctx context.Context) error {
	table, err := r.in.findTable(ctx, r.env)
	if err != nil {
		return err
	}
	rows, err := table.All(ctx)
	if err != nil {
		return r.in.db.readFailure(err)
	}
	r.rows, r.closeRows = rows, func() { rows.Close() }
	r.window.Reset(r.in.Table, table.IDName(), 0)
	return nil
}

func (r *outboxReader) Next(ctx context.Context) ([]header.Message, error) {
	for !r.window.Message(r.next, &r.message[0]) {
		if err := r.refill(ctx); err != nil {
			return nil, err
		}
	}
	r.next++
	return r.message[:], nil
}

// refill commits the rows that were read, since a poll would find them again, and reads more.
func (r *outboxReader) refill(ctx context.Context) (err error) {
	if r.begun && r.checkpoint != nil {
		if err := r.checkpoint(ctx); err != nil {
			return err
		}
	}
	if r.relay == nil {
		if !r.more {
			return io.EOF
		}
		r.begun = true
		r.more, err = r.window.Fill(r.rows)
		return err
	}
	if err := r.relay.Settle(ctx); err != nil {
		return err
	}
	if !r.more || r.begun && r.checkpoint == nil {
		return io.EOF
	}
	more, err := r.relay.Poll(ctx)
	if err == nil {
		r.begun, r.more = true, more
	}
	return err
}

func (r *outboxReader) Done(unfinished []header.Message) work.Input {
	if r.relay == nil {
		return nil
	}
	if len(unfinished) > 0 {
		return r.relay.Done(unfinished[0].Offset)
	}
	return r.relay.Done(r.next)
}

func (r *outboxReader) Place(m *header.Message) string { return r.in.place(r.window, m) }

func (r *outboxReader) Errors() (_ engine.SetAsider, always bool) {
	return r.errors, r.errors != nil
}

func (r *outboxReader) Conclude(outcome error, setAside int64) error {
	if outcome == nil && setAside > 0 {
		r.env.Warn(suggest.Count(setAside, "row") + " went to the error topic " + r.in.failed)
	}
	if fault.IsData(outcome) && r.in.failed == "" && fault.HintOf(outcome) == "" && r.env.Live() {
		return fault.Hint(outcome, "mend the row, or give the card failed: TOPIC")
	}
	return outcome
}

func (r *outboxReader) Close() error {
	r.closeRows()
	return nil
}

package database

import (
	"context"
	"sync/atomic"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	kafkacard "kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/card/kafka/replay"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// outboxFeed is the card.Feed of an outbox. To the watch it is one partition, whose offsets count the rows that were sent.
type outboxFeed struct {
	*card.Watch
	in  *outboxCard
	env atomic.Pointer[card.Env]
}

// Feed implements card.Trigger.
func (c *outboxCard) Feed(w *card.Watch) card.Feed { return &outboxFeed{Watch: w, in: c} }

func (f *outboxFeed) Check() error {
	switch {
	case f.CatchUp != card.CatchUp{}:
		return card.ErrNoCatchUp
	case f.HasOwnStore():
		return fault.Refuse("an outbox has no offsets to keep", "leave offsets out")
	}
	_, err := registerOf(f.Deck)
	return err
}

func (f *outboxFeed) Rival(other card.Feed, both string) error {
	theirs, ok := other.(*outboxFeed)
	if !ok {
		return nil
	}
	if f.in.db.Same(theirs.in.db) && f.in.Table == theirs.in.Table && (f.in.Mark == theirs.in.Mark || f.in.Mark == "" || theirs.in.Mark == "") {
		return fault.Refuse(both+" take the rows of outbox "+f.in.Table, "keep one watch with all the outputs")
	}
	if id := kafkacard.SharedTransaction(f.Deck, theirs.Deck); id != "" {
		return fault.Refuse(both+" send an outbox under one -TID "+id+", so one would always stand by", "give each its own")
	}
	return nil
}

func (*outboxFeed) Try([]card.Feed) error { return nil }

func (f *outboxFeed) Open(ctx context.Context, env *card.Env) error {
	f.env.Store(env)
	return f.in.Lock(ctx, env)
}

func (f *outboxFeed) Next(ctx context.Context, resumers []work.Resumer) (*card.Turn, error) {
	env := f.env.Load()
	relay, err := f.in.takeOver(ctx, env, resumers)
	if err != nil {
		return nil, err
	}
	turn := &card.Turn{Source: relay.Source(), Tenure: relay.Owner.Tenure()}
	turn.Attend = func(context.Context, *engine.Engine) func() {
		env.Log.Info("taking rows", "outbox", f.in.Table, "register", relay.Register.Topic)
		return func() {}
	}
	if f.in.failed != "" {
		turn.Always = true
		turn.Errors, err = kafkacard.RowErrorTopic(env, f.in.failed)
	}
	return turn, err
}

// Fenced always starts afresh, since the election tells who is to go on.
func (*outboxFeed) Fenced(context.Context, error) (time.Duration, error) { return 0, nil }

func (*outboxFeed) Close() error { return nil }

func (f *outboxFeed) Status() card.Status {
	return card.Status{Partitioned: true, ErrorTopic: f.in.failed, Restart: "starting again on the rows that are not sent"}
}

// Describe gives the place that skip takes, and the row's id while that is known.
func (f *outboxFeed) Describe(p work.Partition, offset int64, reason string) string {
	place := fault.ShortPlace(p.Topic, p.Index, offset)
	if id, known := windowOf(f.env.Load()).ID(offset); known {
		place += " (" + f.in.ID + " " + id + ")"
	}
	return place + ": " + reason
}

func (*outboxFeed) Explain(err error) error { return err }

// SkipTo implements card.Skipper.
func (f *outboxFeed) SkipTo(topic string) (engine.SetAsider, error) {
	if err := commands.CheckTopicName(topic); err != nil {
		return nil, fault.New(fault.Usage, "%q is no topic to save the row in: %w", topic, err)
	}
	if err := kafkacard.RefuseOutput(f.Deck, topic); err != nil {
		return nil, err
	}
	return kafkacard.RowErrorTopic(f.env.Load(), topic)
}

// Shelf opens the rows that the watch has set aside.
func (f *outboxFeed) Shelf() (*replay.Shelf, error) { return kafkacard.HomeShelf(f.Watch) }

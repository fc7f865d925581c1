package schedule

import (
	"context"
	"sync/atomic"
	"time"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/card"
	kafkacard "kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/card/kafka/replay"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// Trigger is the card.Trigger of a watch that has a schedule. Its Feed's Check parses it.
type Trigger struct {
	Expression, Zone string
	Missed           Missed
}

// Feed implements card.Trigger.
func (t Trigger) Feed(w *card.Watch) card.Feed {
	f := &feed{Watch: w}
	f.times, f.mistake = Parse(t.Expression, t.Zone, t.Missed)
	return f
}

// feed is the card.Feed of a schedule.
type feed struct {
	*card.Watch
	times   *Times
	mistake error // of parsing

	env    *card.Env
	store  store
	file   *adapter.FileStore
	source atomic.Pointer[source] // nil unless this process is the owner
}

func (f *feed) onKafka() bool {
	_, ok := kafkacard.Home(f.Deck)
	return ok
}

func (f *feed) Check() error {
	ownStore := f.HasOwnStore()
	switch {
	case f.mistake != nil:
		return f.mistake
	case f.CatchUp != card.CatchUp{}:
		return fault.Refuse("a schedule has no catch-up", "leave it out; missed says what follows downtime")
	case f.Deck.First().Batches:
		return fault.Refuse("an outbox is sent as its rows come, and not on a schedule", "leave the schedule out, or give the card a query")
	case f.Offsets != nil && f.OffsetFile != "":
		return card.ErrTwoStores
	case ownStore && f.onKafka():
		return fault.Refuse("the time of a map that touches Kafka commits there, with its outputs", "leave offsets out")
	case !ownStore && !f.onKafka():
		return fault.Refuse("the map touches no Kafka, so there is nowhere to keep the schedule's last time", "add offsets: {file: PATH} to the watch")
	}
	return nil
}

func (f *feed) Rival(other card.Feed, both string) error {
	if f.SharesOffsetFile(other) {
		return fault.Refuse(both+" keep their offsets in one file", "give each its own")
	}
	theirs, ok := other.(*feed)
	if !ok {
		return nil
	}
	ourHome, _ := kafkacard.Home(f.Deck)
	theirHome, _ := kafkacard.Home(theirs.Deck)
	if topic := registerOf(f.Watch); f.onKafka() && ourHome.Servers == theirHome.Servers && topic == registerOf(theirs.Watch) {
		return fault.Refuse(both+" keep their times in the topic "+topic+", so one would always stand by", "give each its own -TID")
	}
	return nil
}

func (f *feed) Try(running []card.Feed) error { return kafkacard.TryOffsetFile(f.Watch, running) }

func (f *feed) Open(ctx context.Context, env *card.Env) (err error) {
	f.env = env
	switch {
	case f.onKafka():
		f.store, err = elect(ctx, env, registerOf(f.Watch))
	case f.OffsetFile != "":
		f.file, err = adapter.OpenFileStore(f.OffsetFile)
		f.store = &offsetStore{offsets: f.file, watch: f.Name}
	default:
		f.store = &offsetStore{offsets: f.Offsets, watch: f.Name}
	}
	return err
}

func (f *feed) Next(ctx context.Context, resumers []work.Resumer) (*card.Turn, error) {
	if f.Deck.First().Unpacks {
		resumers = nil // each file of a folder commits by itself, and the outputs keep notes of those
	}
	s := &source{times: f.times, store: f.store, resumers: resumers, log: f.env.Log, wake: wait.NewSignal()}
	if err := s.takeOver(ctx); err != nil {
		return nil, err
	}
	attend := func(context.Context, *engine.Engine) func() {
		f.source.Store(s)
		s.log.Info("keeping the schedule", "next", f.Status().Schedule.Next.Format(time.RFC3339))
		return func() { f.source.Store(nil) }
	}
	return &card.Turn{Source: s, Tenure: f.store.tenure(), Attend: attend}, nil
}

// Fenced always starts afresh, since the election tells who is to go on.
func (*feed) Fenced(context.Context, error) (time.Duration, error) { return 0, nil }

func (f *feed) Close() error {
	file := f.file
	if file == nil {
		return nil
	}
	f.file = nil
	return file.Close()
}

func (f *feed) Status() card.Status {
	now := time.Now()
	shown := &card.ScheduleStatus{Expression: f.times.expression, Zone: f.times.zone.String(), Next: f.times.Next(now)}
	if s := f.source.Load(); s != nil {
		at := s.current()
		if at.Ran != 0 {
			shown.Last = f.times.at(at.Ran)
		}
		if at.Due != 0 {
			shown.Due = f.times.at(at.Due)
		}
	}
	return card.Status{Partitioned: true, ErrorTopic: kafkacard.ErrorTopicOf(f.Deck), Restart: "running the time that is due again", Schedule: shown}
}

// Describe gives the place that skip takes, and the time that it stands for.
func (f *feed) Describe(p work.Partition, offset int64, reason string) string {
	return fault.ShortPlace(p.Topic, p.Index, offset) + " (" + f.times.at(offset).Format(time.RFC3339) + "): " + reason
}

func (*feed) Explain(err error) error { return err }

// SkipTo implements card.Skipper.
func (*feed) SkipTo(string) (engine.SetAsider, error) {
	return nil, fault.Refuse("a time of a schedule is no message that could be saved", "discard it; the next run then covers its span too")
}

// Shelf opens the messages of input 1 that the runs have set aside.
func (f *feed) Shelf() (*replay.Shelf, error) { return kafkacard.HomeShelf(f.Watch) }

// IdleFor implements card.Idler.
func (f *feed) IdleFor() time.Duration {
	s := f.source.Load()
	if s == nil {
		return 0
	}
	return s.idleFor(time.Now())
}

// RunNow has the map run for this moment.
func (f *feed) RunNow() error {
	s := f.source.Load()
	if s == nil {
		return fault.Refuse("this launcher does not have the schedule just now", "ask the one whose status does not say standing by, or wait until the watch is running")
	}
	return s.runNow(time.Now())
}
